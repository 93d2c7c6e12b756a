import type { Command } from 'commander';
import type { Keep } from '../../index.js';
import type { GlobalOptions } from '../options.js';
import { safeLine } from '../terminal/escape.js';
import { bold, counted } from '../terminal/layout.js';
import { printResult } from '../terminal/output.js';
import { showStatus } from '../terminal/progress.js';
import { withKeep } from '../with-keep.js';

function show({ sessions, events, problems }: Awaited<ReturnType<Keep['verify']>>): string {
  const lines = problems.map(({ guarantee, message, user, session }) => {
    const place = [user && `user ${user}`, session && `session ${session}`].filter(Boolean).join(', ');
    return `${bold(guarantee)}: ${safeLine(place ? `${message} (${place})` : message)}`;
  });
  const found = problems.length > 0 ? counted(problems.length, 'problem') : 'no problems';
  return [...lines, `Checked ${counted(sessions, 'session')} and ${counted(events, 'event')}: ${found}.`].join('\n');
}

export function define(command: Command): void {
  command.action(async () => {
    const options = command.optsWithGlobals<GlobalOptions>();
    showStatus('Verifying…');
    const result = await withKeep(options, {}, (keep) => keep.verify());
    if (result.problems.length > 0) process.exitCode = 1;
    await printResult(options, result, show);
  });
}
