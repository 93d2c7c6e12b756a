import type { Command } from 'commander';
import type { ApiKey } from '../../index.js';
import { asId, type GlobalOptions } from '../options.js';
import { safeLine } from '../terminal/escape.js';
import { table } from '../terminal/layout.js';
import { printNote, printResult } from '../terminal/output.js';
import { withKeep } from '../with-keep.js';

const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

function show(keys: ApiKey[]): string {
  if (keys.length === 0) return 'No keys. Make one with `turnkeep keys create`.';
  const rows = keys.map(({ id, name = '', apps, createdAt, revokedAt }) =>
    [id, name, apps.join(', '), dayOf(createdAt), revokedAt === undefined ? '' : dayOf(revokedAt)].map(safeLine),
  );
  return table('lllll', ['Id', 'Name', 'Apps', 'Created', 'Revoked'], rows).join('\n');
}

function defineCreate(command: Command): void {
  command
    .description('make a key for the app, and print it once')
    .option('--name <text>', 'what the key is for', asId)
    .option('--also <app>', 'another app that it opens; may be repeated', (app, apps: string[] = []) => [
      ...apps,
      asId(app),
    ])
    .action(async () => {
      const options = command.optsWithGlobals<GlobalOptions & { name?: string; also?: string[] }>();
      const { name, app = 'default', also = [] } = options;
      const made = await withKeep(options, { migrate: true }, (keep) =>
        keep.access.createKey({ name, apps: [app, ...also] }),
      );
      if (!options.json) printNote(`Made the key ${made.id}. Store it now: it cannot be shown again.`);
      await printResult(options, made, ({ key }) => key);
    });
}

function defineList(command: Command): void {
  command
    .description("list the app's keys")
    .option('--all-apps', 'list the keys of every app')
    .action(async () => {
      const options = command.optsWithGlobals<GlobalOptions & { allApps?: boolean }>();
      const keys: ApiKey[] = [];
      await withKeep(options, {}, async (keep) => {
        let cursor: string | undefined;
        do {
          const page = await keep.access.keys({ cursor, everyApp: options.allApps });
          keys.push(...page.items);
          cursor = page.next;
        } while (cursor);
      });
      await printResult(options, { keys }, () => show(keys));
    });
}

function defineRevoke(command: Command): void {
  command
    .description('end a key, and the user tokens that it minted')
    .argument('<id>', 'as `keys list` shows it', asId)
    .action(async (id: string) => {
      const options = command.optsWithGlobals<GlobalOptions>();
      await withKeep(options, {}, (keep) => keep.access.revokeKey(id));
      await printResult(options, { revoked: id }, () => `Revoked the key ${safeLine(id)}.`);
    });
}

export function define(command: Command): void {
  defineCreate(command.command('create'));
  defineList(command.command('list'));
  defineRevoke(command.command('revoke'));
}
