import assert from 'node:assert/strict';
import { open } from '../../dist/index.js';
import { sample } from '../harness/timing.mjs';
import { fill, queries } from '../search-data.mjs';

let keep;
const asked = new Map();
const answered = new Set();

/** A user for each size, in one store. */
export async function start(url, sizes) {
  keep = await open(url, { background: false });
  for (const size of sizes) await fill(keep, `reader-${size}`, 0, size);
}

export function search(size, ms) {
  function before() {
    asked.set(size, (asked.get(size) ?? 0) + 1);
    return queries[asked.get(size) % queries.length];
  }
  const after = (hits) => hits.length > 0 && answered.add(size);
  return sample(ms, (query) => keep.user(`reader-${size}`).search(query), { before, after });
}

export async function close() {
  assert.equal(answered.size, asked.size, 'A history gave no hit');
  await keep.close();
}
