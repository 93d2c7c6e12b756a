// Where a run keeps its databases and processes, all of which go when it ends.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { tsImport } from 'tsx/esm/api';
import { startProcess } from './process.mjs';
import { Unmet } from './requirements.mjs';

// PostgreSQL's defaults, but with no checkpoint in the middle of a measurement.
const SETTINGS = {
  fsync: 'on',
  synchronous_commit: 'on',
  shared_buffers: '128MB',
  max_wal_size: '4GB',
  checkpoint_timeout: '30min',
};

export async function query(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

async function startPostgres() {
  const { canStartCluster, startCluster } = await tsImport('../../test/support/postgres-cluster.ts', import.meta.url);
  if (!canStartCluster) throw new Unmet("PostgreSQL's initdb was not found. Install PostgreSQL, or use --db sqlite.");
  return startCluster({ settings: SETTINGS });
}

export async function openSite({ dbs, profile }) {
  const cluster = dbs.includes('postgres') ? await startPostgres() : undefined;
  const folder = mkdtempSync(join(tmpdir(), 'turnkeep-bench-'));
  const processes = [];
  const postgresUrls = [];
  let count = 0;
  let closed;

  async function close() {
    await Promise.all(processes.map((started) => started.kill()));
    await cluster?.destroy();
    rmSync(folder, { recursive: true, force: true });
  }

  return {
    postgres: cluster?.url,

    /** An empty database: a path for SQLite, a URL for PostgreSQL. */
    async database(db) {
      const name = `bench_${++count}`;
      if (db === 'sqlite') return join(folder, `${name}.db`);
      await query(cluster.url, `create database ${name}`);
      const url = new URL(name, cluster.url).href;
      postgresUrls.push(url);
      return url;
    },

    start(module, { name, node, flags = [] }) {
      if (closed) throw new Error('The run has ended');
      const profiling = profile && name ? ['--cpu-prof', `--cpu-prof-dir=${profile}`] : [];
      if (profiling.length > 0) profiling.push(`--cpu-prof-name=${name}.cpuprofile`);
      const started = startProcess(module, { node, flags: [...flags, ...profiling] });
      processes.push(started);
      return started;
    },

    /** Finishes what filling left for later, which would otherwise fall on whoever is measured first. */
    async settle() {
      await Promise.all(postgresUrls.map((url) => query(url, 'vacuum analyze')));
      if (cluster) await query(cluster.url, 'checkpoint');
      if (process.platform !== 'win32') execFileSync('sync');
    },

    close: () => (closed ??= close()),
  };
}
