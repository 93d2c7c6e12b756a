import { Session as Inspector } from 'node:inspector/promises';
import { describe, expect, test } from 'vitest';
import { sqliteLibrary } from '../../src/storage/db/sqlite/library.js';
import { range, turns } from '../support/chat.js';
import { kits } from '../support/conversations/index.js';
import { databases, sqlite } from '../support/databases.js';
import { fakeClock, openKeep } from '../support/keep.js';
import { openWatched } from '../support/watched-store.js';

/** Stores `n` memories under one key, each from its own event, and returns the last. */
async function history(ada, n) {
  const chat = await ada.session('chat');
  await chat.append(turns(n / 2));
  let last: unknown;
  for (const seq of range(1, n))
    last = await ada.remember(`Mood ${seq}`, { key: 'mood', source: { session: 'chat', seq } });
  return { chat, last };
}

/** Each builds something of size `n`, and returns the call whose cost is counted. */
const CASES = {
  memoryHistory: [
    20,
    (ada, n) =>
      history(ada, n).then(
        ({ last }) =>
          () =>
            ada.memoryHistory(last.id),
      ),
  ],
  forget: [
    20,
    (ada, n) =>
      history(ada, n).then(
        ({ last }) =>
          () =>
            ada.forget(last.id),
      ),
  ],
  "erasing a history's source": [
    20,
    (ada, n) =>
      history(ada, n).then(
        ({ chat }) =>
          () =>
            chat.erase(),
      ),
  ],
  'remembering under one key': [20, async (ada, n) => () => history(ada, n)],
  "retention over a user's sessions with a memory each": [
    10,
    async (ada, n, keep) => {
      for (const id of range(1, n).map(String)) {
        const chat = await ada.session(id);
        await chat.append(turns(1));
        await ada.remember(`Fact ${id}`, { source: { session: id, seq: 1 } });
        await chat.context();
      }
      return async () => expect((await keep.applyRetention({ idleFor: 1 })).sessions).toHaveLength(n);
    },
  ],
  'restoring state keys again': [
    512,
    async (ada, n) => {
      const chat = await ada.session('chat');
      const values = Object.fromEntries(range(1, n).map((key) => [key, key]));
      await chat.write([], { state: { session: values, user: values } });
      return () => ada.restore(ada.export());
    },
  ],
};

describe.each(databases)(
  'four times the data costs no more than five times the rows and statements on $name',
  ({ create }) => {
    test.each(Object.entries(CASES))('%s', async (_, [small, build]) => {
      const costs = [];
      for (const n of [small, 4 * small]) {
        let time = 0;
        const { keep, watch } = await openWatched(await create(), { clock: () => ++time });
        const call = await build(keep.user('ada'), n, keep);
        let statements = 0;
        Object.assign(watch, { rows: 0, onStatement: () => statements++ });
        await call();
        costs.push(watch.rows + statements);
      }
      expect(costs[1] / costs[0]).toBeLessThan(5);
    });
  },
);

describe('SQLite, which has no statistics, finds rows by more than their owner', () => {
  /** The steps of its plans for the statements that `call` makes, in a store where Ada has a session and a memory. */
  async function plansOf(call) {
    const url = await sqlite.create();
    const clock = fakeClock();
    const { keep, watch } = await openWatched(url, { clock: clock.now });
    const ada = keep.user('ada');
    await (await ada.session('chat')).append(turns(1), { usage: { inputTokens: 9, outputTokens: 9 } });
    await ada.remember('Lives in Oslo.', { key: 'home', source: { session: 'chat', seq: 1 } });
    clock.advance(1000);
    const texts = new Set();
    watch.onStatement = (text) => texts.add(text);
    await call(ada, keep);

    const db = new (sqliteLibrary().DatabaseSync)(url);
    const steps = [...texts].flatMap((text) => db.prepare(`explain query plan ${text}`).all());
    db.close();
    return steps.map(({ detail }) => detail);
  }

  test.each([
    ['to store a memory', 'memories', (ada) => ada.remember('Lives in Bergen.', { key: 'home' })],
    ["to tell whether a merged user's memory is hidden", 'r', (ada) => ada.memories()],
    ['for retention', 'memories', (_, keep) => keep.applyRetention({ idleFor: 1 })],
    ["to keep an erased session's usage", 'model_usage', async (ada) => (await ada.session('chat')).erase()],
    ["to export a session's usage", 'model_usage', async (ada) => ada.restore((await ada.session('chat')).export())],
    ["to seal an erased event's key", 'write_keys', async (ada) => (await ada.session('chat')).eraseEvent(1)],
    ['to list epochs', 'epochs', async (ada) => (await ada.session('chat')).epochs()],
  ])('%s', async (_, table, call) => {
    const steps = (await plansOf(call)).filter((step) => step.split(' ')[1] === table);
    expect(steps).not.toEqual([]);
    expect(
      steps.filter((step) => /^SCAN|\(owner=\?( AND current=\?)?\)|(epochs|write_keys).*session=\?\)/.test(step)),
    ).toEqual([]);
  });
});

/** How many function calls `work` makes, as V8 counts them. Unlike a time, that does not depend on the machine's load. */
async function callsMadeBy(work) {
  const inspector = new Inspector();
  inspector.connect();
  try {
    await inspector.post('Profiler.enable');
    await inspector.post('Profiler.startPreciseCoverage', { callCount: true });
    await work();
    const { result } = await inspector.post('Profiler.takePreciseCoverage');
    return result.flatMap(({ functions }) => functions).reduce((sum, { ranges }) => sum + ranges[0].count, 0);
  } finally {
    inspector.disconnect();
  }
}

test.each(Object.keys(kits))(
  'the context of one step with four times the calls costs four times as much in %s',
  async (format) => {
    const [keep, kit, costs] = [await openKeep(), kits[format], []];
    for (const n of [250, 1000]) {
      const chat = await keep.user('ada').session(String(n), { format, budget: 1_000_000 });
      const calls = range(1, n).map((index) => ({ id: `c${index}`, name: `tool${index}`, input: {}, text: 'Done.' }));
      await chat.append([
        kit.user('Go.'),
        ...kit.reply({ calls }),
        ...calls.toReversed().flatMap((call) => kit.results([call])),
      ]);
      costs.push(await callsMadeBy(() => chat.context()));
    }
    expect(costs[1] / costs[0]).toBeGreaterThan(2);
    expect(costs[1] / costs[0]).toBeLessThan(5);
  },
);
