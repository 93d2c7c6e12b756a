// Search time as other users' data grows 100 times, and as one user's history grows.
// After a build: node bench/search.mjs [--postgres URL] [--largest 48000]
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import pg from 'pg';
import { open } from '../dist/index.js';

const TURN = 480;
const ROUNDS = 100;
const VOCABULARY = 30_000;

const { values } = parseArgs({
  options: { postgres: { type: 'string' }, largest: { type: 'string', default: '48000' } },
});

let seed = 1;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}

/** Made-up words whose frequencies follow Zipf's law, as a language's do. */
const wordOf = (rank) =>
  [...rank.toString(20)].map((digit) => `${'bcdfghjklmnpqrstvwxz'[Number.parseInt(digit, 20)]}o`).join('');
const wordFrom = (lowest) => wordOf(Math.floor(lowest * (VOCABULARY / lowest) ** random()));

function message(_, index) {
  let content = '';
  while (content.length < 500) content += `${wordFrom(1)} `;
  return { role: index % 2 ? 'assistant' : 'user', content };
}

// The hundred commonest words stand for the stop words, which a query drops.
const queries = Array.from({ length: ROUNDS }, () => Array.from({ length: 4 }, () => wordFrom(100)).join(' '));

async function fill(keep, user, from, to) {
  for (let turn = from / TURN; turn < to / TURN; turn++) {
    const session = await keep.user(user).session(`s${turn}`, { budget: 1_000_000 });
    await session.append(Array.from({ length: TURN }, message));
  }
  await keep.drain();
}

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
  return times.map((list) => list.sort((a, b) => a - b)[ROUNDS / 2]);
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
    seed = 2;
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
