import { safeLine } from '../terminal/escape.js';
import { bold, counted, dim, figure, percent, table } from '../terminal/layout.js';
import { chart } from './chart.js';
import { type Report, type SessionReport, STRATEGIES, type Tally } from './report.js';

const LISTED = 8;

function comparison(report: Report): string[] {
  const row = (label: string, cell: (tally: Tally) => string) => [
    label,
    ...STRATEGIES.map((strategy) => (strategy === 'turnkeep' ? bold : String)(cell(report[strategy]))),
  ];
  return table(
    'lrrr',
    ['', 'Whole history', 'Trimming', 'Turnkeep'],
    [
      row('Largest request', ({ peak }) => figure(peak)),
      row('Prompt tokens in all', ({ tokens }) => figure(tokens)),
      row('  a cache could reuse', ({ cacheable, tokens }) => percent(cacheable, tokens)),
      row('  left to process anew', ({ cacheable, tokens }) => figure(tokens - cacheable)),
      row('Needed identifiers kept', ({ kept }) => `${figure(kept)} of ${figure(report.needed)}`),
    ],
  );
}

function sessionList(longestFirst: SessionReport[]): string[] {
  const rows = longestFirst
    .slice(0, LISTED)
    .map(({ id, requests, compactions, needed, full, trimming, turnkeep }) => [
      safeLine(id),
      ...[requests, full.peak, compactions, needed, trimming.kept, turnkeep.kept].map(figure),
    ]);
  const header = ['Session', 'Requests', 'History', 'Compactions', 'Needed', 'Trimming', 'Turnkeep'];
  const more = longestFirst.length - rows.length;
  return [...table('lrrrrrr', header, rows), ...(more > 0 ? [dim(`and ${figure(more)} more; --json lists all`)] : [])];
}

function verdict({ budget, compactions, needed, full, trimming, turnkeep }: Report): string[] {
  if (full.peak <= budget && compactions === 0) {
    return [`The history never outgrew the budget. To see compaction, try a --budget under ${figure(full.peak)}.`];
  }
  const saved = percent(Math.max(0, full.tokens - turnkeep.tokens), full.tokens);
  const lost = (tally: Tally) => figure(needed - tally.kept);
  return [
    `With ${counted(compactions, 'compaction')}, Turnkeep sent ${bold(saved)} fewer prompt tokens than the whole history.`,
    ...(needed > 0
      ? [`It lost ${bold(lost(turnkeep))} of the needed identifiers; trimming lost ${lost(trimming)}.`]
      : []),
  ];
}

/** The report as people read it. */
export function show(label: string, report: Report): string {
  const { budget, sessions } = report;
  const longestFirst = sessions.toSorted((a, b) => b.full.peak - a.full.peak);
  const [longest] = longestFirst;
  const many = sessions.length > 1;
  const facts = [
    ...(many ? [counted(sessions.length, 'session')] : []),
    [...new Set(sessions.map((session) => session.format))].join(', '),
    counted(report.messages, 'message'),
    counted(report.toolCalls, 'tool call'),
    counted(report.requests, 'request'),
    `budget ${figure(budget)}`,
  ];
  const heading = [bold(`Replay of ${safeLine(label)}`), dim(facts.join(' · '))];
  if (!longest || report.requests === 0)
    return [...heading, '', 'It has no model replies to take a context for.'].join('\n');

  const caption = `Tokens in each request${many ? ` of ${safeLine(longest.id)}` : ''} ${dim('(▲ compaction)')}`;
  const sections = [
    heading,
    [caption, ...chart(longest.sizes, budget)],
    comparison(report),
    ...(many ? [sessionList(longestFirst)] : []),
    verdict(report),
    [
      dim('Trimming keeps the system prompt and the newest messages that fit. A needed'),
      dim('identifier is an id or path that a tool call used and that had appeared earlier.'),
    ],
  ];
  return sections.map((lines) => lines.join('\n')).join('\n\n');
}
