import { cyan, dim, figure } from '../terminal/layout.js';
import type { SessionReport } from './report.js';

const WIDTH = 60;
const HEIGHT = 6;
const EIGHTHS = ' ▁▂▃▄▅▆▇█';

/** One column for each stretch of requests. Short conversations get wider bars. */
function columnsOf(sizes: SessionReport['sizes']): { tokens: number; compacted: boolean }[] {
  if (sizes.length <= WIDTH) {
    const length = Math.min(4, Math.floor(WIDTH / sizes.length));
    return sizes.flatMap(({ turnkeep, compacted }) =>
      Array.from({ length }, (_, index) => ({ tokens: turnkeep, compacted: compacted && index === 0 })),
    );
  }
  const edge = (column: number) => Math.floor((column * sizes.length) / WIDTH);
  return Array.from({ length: WIDTH }, (_, column) => {
    const stretch = sizes.slice(edge(column), edge(column + 1));
    const compaction = stretch.find((size) => size.compacted);
    return { tokens: (compaction ?? stretch.at(-1))?.turnkeep ?? 0, compacted: compaction !== undefined };
  });
}

/** The size of each context against the budget, with a mark under each compaction. */
export function chart(sizes: SessionReport['sizes'], budget: number): string[] {
  const columns = columnsOf(sizes);
  const top = figure(budget);
  const margin = (label: string) => label.padStart(top.length);
  const rows = Array.from({ length: HEIGHT }, (_, row) => {
    const bars = columns.map(({ tokens }) => {
      const eighths = Math.ceil((tokens / budget) * HEIGHT * 8) - (HEIGHT - 1 - row) * 8;
      return EIGHTHS[Math.max(0, Math.min(8, eighths))];
    });
    return dim(row === 0 ? `${top} ┤` : `${margin('')} │`) + cyan(bars.join('').trimEnd());
  });
  return [...rows, dim(`${margin('0')} └`) + columns.map(({ compacted }) => (compacted ? '▲' : dim('─'))).join('')];
}
