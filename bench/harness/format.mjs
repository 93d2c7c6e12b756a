export const MIB = 1024 * 1024;

export const DB_NAMES = { sqlite: 'SQLite', postgres: 'PostgreSQL' };

/** Three significant digits, and whole numbers in full. */
export function figure(value) {
  const digits = value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString('en-US', digits);
}

/** "median / p99". */
export function timing(result) {
  if (!result) return 'skipped';
  return result.p99 === undefined ? figure(result.median) : `${figure(result.median)} / ${figure(result.p99)}`;
}

/** A Markdown table that also reads well in a terminal. Its first row is the header. */
export function table({ title, rows }) {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => row[column].length)));
  const line = (cells) => `| ${cells.join(' | ')} |`;
  const [header, ...body] = rows.map((row) =>
    line(row.map((cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column])))),
  );
  const rule = line(widths.map((width, column) => (column === 0 ? '-'.repeat(width) : `${'-'.repeat(width - 1)}:`)));
  return [...(title ? [title, ''] : []), header, rule, ...body].join('\n');
}

/** A row for each label, and a column for each database. */
export function byDatabase(dbs, corner, labels, cell) {
  const rows = labels.map((label) => [label, ...dbs.map((db) => cell(db, label))]);
  return [[corner, ...dbs.map((db) => DB_NAMES[db])], ...rows];
}
