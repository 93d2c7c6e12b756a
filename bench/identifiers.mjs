// How many of the identifiers that an agent went on to use were still in its context, by `turnkeep replay`.
import { execFile } from 'node:child_process';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { Command } from 'commander';
import { figure, table } from './harness/format.mjs';
import { writeSections } from './harness/page.mjs';
import { CLI, ENVIRONMENT } from './harness/process.mjs';

const command = new Command('npm run bench:identifiers --')
  .argument('<file:budgets...>', 'a transcript, such as JSON Lines of { messages }, and budgets: runs.jsonl:4000,8000')
  .option('--write', 'put the table in docs/benchmarks.md')
  .parse();

const replays = command.args.flatMap((argument) => {
  const [, file, budgets] = argument.match(/^(.+):(\d+(?:,\d+)*)$/) ?? command.error(`${argument} is not FILE:BUDGETS`);
  return budgets.split(',').map((budget) => ({ file, budget }));
});

async function replay({ file, budget }) {
  const args = [CLI, 'replay', '--budget', budget, '--json', '--', file];
  const options = { env: ENVIRONMENT, maxBuffer: Number.POSITIVE_INFINITY };
  const run = promisify(execFile)(process.execPath, args, options);
  const { stdout } = await run.catch((error) => command.error(error.stderr?.trim() || error.message));
  return JSON.parse(stdout);
}

const share = (part, whole) => (whole === 0 ? 'none' : `${((100 * part) / whole).toFixed(1)}%`);

const rows = [
  ['Transcript', 'Budget', 'Compactions', 'Needed', 'Kept', 'Kept by trimming', 'Cacheable', 'Cacheable by trimming'],
];
for (const one of replays) {
  const { budget, compactions, needed, turnkeep, trimming } = await replay(one);
  rows.push([
    `\`${basename(one.file)}\``,
    ...[budget, compactions, needed].map(figure),
    ...[turnkeep, trimming].map(({ kept }) => share(kept, needed)),
    ...[turnkeep, trimming].map(({ cacheable, tokens }) => share(cacheable, tokens)),
  ]);
}
const text = table({ rows });
console.log(text);
if (command.opts().write) writeSections({ identifiers: text });
