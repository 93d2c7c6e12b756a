import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import type { TestProject } from 'vitest/node';
import { canStartCluster, startCluster } from './postgres-cluster.js';
import { skip } from './postgres-programs.js';

declare module 'vitest' {
  interface ProvidedContext {
    /** Where this run keeps its databases: a folder, and a server on which its schemas start with `prefix`. */
    storage: { folder: string; postgres: string | undefined; prefix: string };
  }
}

/** Vitest's global setup. It returns the teardown, which removes every database that the run made. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const given = process.env.TURNKEEP_TEST_POSTGRES || undefined;
  const cluster = !given && canStartCluster ? await startCluster() : undefined;
  const postgres = given ?? cluster?.url;
  if (!postgres) skip('PostgreSQL is not tested. Install it, or set TURNKEEP_TEST_POSTGRES to the URL of a server.');

  const folder = mkdtempSync(join(tmpdir(), 'turnkeep-test-'));
  const prefix = `test_${randomBytes(4).toString('hex')}_`;
  project.provide('storage', { folder, postgres, prefix });

  return async () => {
    rmSync(folder, { recursive: true, force: true });
    await cluster?.destroy();
    if (given) await dropSchemas(given, prefix);
  };
}

async function dropSchemas(url: string, prefix: string): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    const { rows } = await client.query('select nspname from pg_namespace where starts_with(nspname, $1)', [prefix]);
    for (const { nspname } of rows) await client.query(`drop schema ${client.escapeIdentifier(nspname)} cascade`);
  } finally {
    await client.end();
  }
}
