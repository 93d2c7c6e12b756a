// Search time as other users' data grows 100 times, and as one user's history grows.
// After a build: node bench/search.mjs [--postgres URL] [--largest 48000]
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import pg from 'pg';
import { open } from '../dist/index.js';
import { fill, queries, reseed, TURN } from './search-data.mjs';

const { values } = parseArgs({
  options: { postgres: { type: 'string' }, largest: { type: 'string', default: '48000' } },
});

/** The median for each user. They take turns, so a change in the machine's load falls on all alike. */
async function medians(...users) {
  const times = users.map(() => []);
  for (const query of queries) {
    for (const [index, user] of users.entries()) {
      const start = performance.now();
      await user.search(query);
      times[index].push(performance.now() - start);
    }
  }
  return times.map((list) => list.sort((a, b) => a - b)[queries.length / 2]);
}

const folder = mkdtempSync(join(tmpdir(), 'turnkeep-bench-'));
const stores = [];
async function fresh() {
  const name = `bench_${randomBytes(4).toString('hex')}`;
  const url = values.postgres && new URL(values.postgres);
  url?.searchParams.set('schema', name);
  const keep = await open(url?.href ?? join(folder, `${name}.db`), { background: false });
  stores.push({ name, keep });
  return keep;
}

try {
  const [alone, crowded] = [await fresh(), await fresh()];
  for (const keep of [alone, crowded]) {
    reseed(2);
    await fill(keep, 'reader', 0, TURN);
  }
  for (let other = 0; other < 100; other++) await fill(crowded, `other${other}`, 0, TURN);
  const [quiet, busy] = await medians(alone.user('reader'), crowded.user('reader'));
  console.log(`${TURN} messages: ${quiet.toFixed(2)} ms`);
  console.log(`  beside 100 times as many of other users: ${busy.toFixed(2)} ms (${(busy / quiet).toFixed(2)} times)`);

  for (let size = 10 * TURN; size <= Number(values.largest); size *= 10) {
    await fill(alone, 'reader', size / 10, size);
    const [time] = await medians(alone.user('reader'));
    console.log(`${size} messages: ${time.toFixed(2)} ms`);
  }
} finally {
  for (const { keep } of stores) await keep.close();
  rmSync(folder, { recursive: true });
  if (values.postgres) {
    const client = new pg.Client(values.postgres);
    await client.connect();
    for (const { name } of stores) await client.query(`drop schema ${name} cascade`);
    await client.end();
  }
}
