// Runs in a contender's process: holds its stores, times them, and checks what they return.
import assert from 'node:assert/strict';
import { sample } from './timing.mjs';
import { messageAt, messagesFrom, TAIL, turnsOf } from './workload.mjs';

const stores = [];

const tailOf = (size) => messagesFrom(size - TAIL, TAIL).map(({ content }) => content);

/** SQLite says 2 for `synchronous = full`, and PostgreSQL says `on` for `synchronous_commit`. */
async function checkDurable({ durability }, module) {
  if (durability) assert.match(String(await durability()), /^(2|on)$/, `${module} does not sync its commits`);
}

/** Opens a store, gives it a history of `size` messages, and returns its number. */
export async function fill({ module, size, ...options }) {
  const { openStore } = await import(module);
  const store = await openStore(options);
  await store.fill(turnsOf(size), size);
  await checkDurable(store, module);
  return stores.push({ store, size, module }) - 1;
}

/** Every load is checked, outside its time: it must end with the newest messages, whole and in order. */
export function load(index, way, ms) {
  const { store, size, module } = stores[index];
  const { read, texts } = store.loads[way];
  const tail = tailOf(size);
  const after = (result) => assert.deepEqual(texts(result).slice(-TAIL), tail, `${module} loaded other messages`);
  return sample(ms, read, { after });
}

export async function append(index, ms) {
  const held = stores[index];
  const times = await sample(ms, held.store.append, { before: () => messageAt(held.size++) });
  await held.store.settle?.();
  return times;
}

/** Checks that the appended messages are there, and that commits are still synced. */
export async function checkAppended(index) {
  const { store, size, module } = stores[index];
  const [{ read, texts }] = Object.values(store.loads);
  const newest = store.newest ? await store.newest() : texts(await read());
  assert.deepEqual(newest.slice(-TAIL), tailOf(size), `${module} lost an append`);
  await checkDurable(store, module);
}

export async function close() {
  for (const { store } of stores) await store.close();
}
