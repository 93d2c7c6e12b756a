import type { Command } from 'commander';
import type { Verification } from '../../index.js';
import type { GlobalOptions } from '../options.js';
import { safeLine } from '../terminal/escape.js';
import { bold, counted } from '../terminal/layout.js';
import { printResult } from '../terminal/output.js';
import { showStatus } from '../terminal/progress.js';
import { withKeep } from '../with-keep.js';

interface Options extends GlobalOptions {
  allApps?: boolean;
}

function show({ sessions, events, problems }: Verification): string {
  const lines = problems.map(({ guarantee, message, app, user, session }) => {
    const place = [app && `app ${app}`, user && `user ${user}`, session && `session ${session}`]
      .filter(Boolean)
      .join(', ');
    return `${bold(guarantee)}: ${safeLine(place ? `${message} (${place})` : message)}`;
  });
  const found = problems.length > 0 ? counted(problems.length, 'problem') : 'no problems';
  return [...lines, `Checked ${counted(sessions, 'session')} and ${counted(events, 'event')}: ${found}.`].join('\n');
}

export function define(command: Command): void {
  command.option('--all-apps', 'check every app in the database').action(async () => {
    const options = command.optsWithGlobals<Options>();
    showStatus('Verifying…');
    const result = await withKeep(options, {}, (keep) => keep.verify({ everyApp: options.allApps }));
    if (result.problems.length > 0) process.exitCode = 1;
    await printResult(options, result, show);
  });
}
