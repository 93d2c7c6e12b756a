import type { Command } from 'commander';
import { namedSession } from '../named-session.js';
import { asId, type GlobalOptions, userOption } from '../options.js';
import { safeJson } from '../terminal/escape.js';
import { print, warn } from '../terminal/output.js';
import { clearProgress, progress } from '../terminal/progress.js';
import { withKeep } from '../with-keep.js';

interface Options extends GlobalOptions {
  user: string;
  session?: string;
}

export function define(command: Command): void {
  command
    .addOption(userOption('the user to export'))
    .option('--session <id>', 'export only this session', asId)
    .action(async () => {
      const options = command.optsWithGlobals<Options>();
      await withKeep(options, {}, async (keep) => {
        const user = keep.user(options.user);
        const source = options.session ? await namedSession(user, options.session) : user;
        const advance = process.stdout.isTTY ? undefined : progress('records exported');
        for await (const record of source.export()) {
          await print(safeJson(record));
          advance?.(1);
          if ('type' in record && record.type === 'end' && record.records === 0) {
            warn(`nothing is stored for the user "${options.user}", so the export is empty`);
          }
        }
        clearProgress();
      });
    });
}
