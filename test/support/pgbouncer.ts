import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram, freePort, serverFolder, skip, unprivileged } from './postgres-programs.js';

export interface PgBouncer {
  /** The URL that it was given, by way of the pooler and with `pooler=true`. */
  url: string;
  stop(): Promise<void>;
}

/** Whether PgBouncer is installed. If not, says that its tests are skipped, or fails in CI. */
export function hasPgBouncer(): boolean {
  const found = findProgram('pgbouncer') !== undefined;
  if (!found) skip('Pooler mode is not tested. Install pgbouncer.');
  return found;
}

/** Starts PgBouncer on loopback, in transaction mode, with three connections to the server of `target`. */
export async function startPgBouncer(target: string): Promise<PgBouncer> {
  const url = new URL(target);
  const folder = serverFolder('pgbouncer');
  const port = await freePort();
  const login = `user=${decodeURIComponent(url.username)}${url.password && ` password='${decodeURIComponent(url.password)}'`}`;
  const config = [
    '[databases]',
    `* = host=${url.hostname} port=${url.port || 5432} ${login}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = any',
    'pool_mode = transaction',
    'default_pool_size = 3',
    // Each transaction gets another connection, so nothing works by the luck of keeping one.
    'server_round_robin = 1',
  ];
  writeFileSync(join(folder, 'pgbouncer.ini'), `${config.join('\n')}\n`);

  const child = spawn(findProgram('pgbouncer') ?? 'pgbouncer', ['pgbouncer.ini'], { cwd: folder, ...unprivileged() });
  const exited = once(child, 'exit').finally(() => rmSync(folder, { recursive: true, force: true }));
  await new Promise<void>((resolve, reject) => {
    let log = '';
    const read = (chunk: Buffer) => {
      log += chunk;
      if (!log.includes('process up')) return;
      child.stderr.off('data', read).resume();
      resolve();
    };
    child.stderr.on('data', read);
    exited.then(() => reject(new Error(`PgBouncer did not start:\n${log}`)), reject);
  });

  url.host = `127.0.0.1:${port}`;
  url.searchParams.set('pooler', 'true');
  return {
    url: url.href,
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
