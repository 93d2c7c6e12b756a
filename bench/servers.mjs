// Real servers on loopback and a throw-away database, for the scripts that measure or fuzz the service.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { open } from '../dist/index.js';

const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

export function percentile(values, rank) {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * rank) / 100) - 1];
}

async function urlOf(server) {
  for await (const line of createInterface(server.stdout)) return JSON.parse(line).url;
  throw new Error('The server did not start.');
}

export async function withServers({ postgres, count = 1, args = [], flags = [] }, use) {
  const folder = mkdtempSync(join(tmpdir(), 'turnkeep-'));
  const schema = `bench_${randomBytes(6).toString('hex')}`;
  const db = postgres ? `${postgres}${postgres.includes('?') ? '&' : '?'}schema=${schema}` : join(folder, 'bench.db');
  const keep = await open(db, { background: false });
  const { key } = await keep.access.createKey({ apps: ['default', 'spare'] });
  await keep.close();

  const command = [...flags, CLI, 'serve', '--db', db, '--port', '0', '--json', '--log-level', 'error', ...args];
  // The environment is left out, so that no configured model is called.
  const start = () => spawn(process.execPath, command, { env: {}, stdio: ['ignore', 'pipe', 'inherit', 'ipc'] });
  const servers = Array.from({ length: count }, start);
  const ended = Promise.all(servers.map((server) => once(server, 'exit')));
  try {
    return await use({ db, key, folder, servers, urls: await Promise.all(servers.map(urlOf)) });
  } finally {
    for (const server of servers) server.kill();
    await ended;
    rmSync(folder, { recursive: true });
    if (postgres) {
      const client = new pg.Client(postgres);
      await client.connect();
      await client.query(`drop schema ${schema} cascade`).finally(() => client.end());
    }
  }
}
