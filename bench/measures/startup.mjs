// From starting a command to its exit, on SQLite.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { open } from '../../dist/index.js';
import { fillSession } from '../contenders/turnkeep.mjs';
import { timing } from '../harness/format.mjs';
import { CLI, ENVIRONMENT } from '../harness/process.mjs';
import { interleave, sample } from '../harness/timing.mjs';
import { TURN, turnsOf } from '../harness/workload.mjs';

export async function prepare({ site, scale }) {
  const db = await site.database('sqlite');
  const keep = await open(db, { background: false });
  const session = await keep.user('local').session('chat');
  await fillSession(session, turnsOf(TURN));
  await session.context();
  await keep.close();

  const commands = [
    ['Node alone', ['--print', '1'], /^1/],
    ['`turnkeep --version`', [CLI, '--version'], /\d+\.\d+/],
    ['`turnkeep sessions`', [CLI, 'sessions', '--db', db], /chat/],
    ['`turnkeep context`', [CLI, 'context', '--db', db, '--session', 'chat', '--json'], /"compactedThrough"/],
  ];
  const series = commands.map(([label, args, expected]) => {
    const run = () => execFileSync(process.execPath, args, { env: ENVIRONMENT, encoding: 'utf8' });
    return { label, take: () => sample(0, run, { after: (output) => assert.match(output, expected) }) };
  });
  return async () => {
    const results = await interleave(series, { rounds: scale.starts });
    const rows = [['Command', 'SQLite'], ...results.map((result) => [result.label, timing(result)])];
    return { tables: [{ title: 'From start to exit, in ms (median):', rows }] };
  };
}
