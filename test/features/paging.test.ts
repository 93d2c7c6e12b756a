import { describe, expect, test } from 'vitest';
import { collisionsOptions, listCollisions } from '../../src/features/identity/collisions.js';
import { jobsOptions, listJobs } from '../../src/features/jobs/list.js';
import { listMemories, listOptions } from '../../src/features/memory/lists.js';
import { connect } from '../../src/storage/db/connect.js';
import { only, run } from '../../src/storage/db/query.js';
import { closing } from '../storage/db/fixtures.js';
import { range, user } from '../support/chat.js';
import { databases, hasPostgres, postgres } from '../support/databases.js';
import { allOf, fakeClock, openKeep } from '../support/keep.js';

const keyOf = (n) => `k${String(n).padStart(4, '0')}`;
const inPagesOf = (limit, list) => allOf((page) => list({ ...page, limit }));

async function merge(keep, from, into) {
  const { id } = await keep.merges.request({ from, into });
  for (const party of [from, into]) await keep.merges.confirm(id, { user: party });
}

/** Gives each user a memory and a state value under each of their keys, in turns, and merges them all into Ada. */
async function mergedUsers(url, keysByUser) {
  const keep = await openKeep(url, { mergeScorer: () => ({ score: 1 }) });
  const stated = Object.entries(keysByUser)
    .flatMap(([from, keys]) => keys.map((n) => ({ from, key: keyOf(n), text: `${from} ${n}` })))
    .sort((a, b) => a.key.localeCompare(b.key));
  for (const { from, key, text } of stated) await keep.user(from).remember(text, { key });
  for (const [name, keys] of Object.entries(keysByUser)) {
    await keep.user(name).state.set(Object.fromEntries(keys.map((n) => [keyOf(n), name])));
  }
  for (const name of Object.keys(keysByUser)) if (name !== 'ada') await merge(keep, name, 'ada');
  return { keep, ada: keep.user('ada'), stated };
}

/** Queues one job for each user, `ties` of them in each millisecond. */
async function queue(url, count, ties) {
  const clock = fakeClock();
  const keep = await openKeep(url, { clock: clock.now });
  for (const n of range(1, count)) {
    await (await keep.user(keyOf(n)).session('chat')).append([user('Hello')]);
    if (n % ties === 0) clock.advance(1);
  }
  return keep;
}

describe.each(databases)('paging on $name', ({ create }) => {
  test("gives a merged user's memories and collisions once each, in order, across long runs of neither", async () => {
    const keys = { ada: [...range(1, 130), ...range(400, 420)], bob: range(10, 410), cy: [5, 11, 12, 415, 500] };
    const { ada, stated } = await mergedUsers(await create(), keys);
    const isHidden = ({ from, key }) => from !== 'ada' && keys.ada.map(keyOf).includes(key);
    const hidden = stated.filter(isHidden);
    const collisions = [
      ...hidden.map((memory) => ({ kind: 'memory', ...memory })),
      ...hidden.map(({ from, key }) => ({ kind: 'state', key, from, value: from })),
    ];
    const shown = stated.flatMap((memory) => (isHidden(memory) ? [] : memory.text)).reverse();

    for (const limit of [1, 7, 100, 1000]) {
      expect(await inPagesOf(limit, ada.collisions)).toEqual(collisions);
      expect((await inPagesOf(limit, ada.memories)).map(({ text }) => text)).toEqual(shown);
    }
    // The first release's cursors were offsets.
    const page = await ada.collisions({ cursor: '130', limit: 20 });
    expect(page.items).toEqual(collisions.slice(130, 150));
    expect((await ada.collisions({ cursor: page.next, limit: 5 })).items).toEqual(collisions.slice(150, 155));
    for (const cursor of ['x', '1.3.', '1.1.AA']) {
      await expect(ada.collisions({ cursor })).rejects.toMatchObject({ code: 'INVALID_INPUT' });
    }
  });

  test('lists a masked memory that has no key under the empty one', async () => {
    const { keep, ada } = await mergedUsers(await create(), { ada: [1], bob: [1] });
    const own = [await ada.remember('Keeps bees.'), await ada.remember('Rows.')];
    for (const { text } of own) await keep.user('cy').remember(text);
    await merge(keep, 'cy', 'ada');
    for (const { id } of own) await ada.forget(id);
    expect((await inPagesOf(1, ada.collisions)).map(({ key, text }) => [key, text])).toEqual([
      ['', 'Keeps bees.'],
      ['', 'Rows.'],
      ['k0001', 'bob 1'],
      ['k0001', undefined],
    ]);
  });

  test('gives each job once, however many share a time, and keeps its place when earlier ones finish', async () => {
    const keep = await queue(await create(), 24, 6);
    const users = range(1, 24).map(keyOf);
    const usersOf = (jobs) => jobs.map((job) => job.user);
    for (const limit of [1, 4, 6, 10]) expect(usersOf(await inPagesOf(limit, keep.jobs))).toEqual(users);
    expect(usersOf((await keep.jobs({ cursor: '20' })).items)).toEqual(users.slice(20));

    const { next } = await keep.jobs({ limit: 8 });
    await keep.drain({ user: users[0] });
    expect(usersOf((await keep.jobs({ cursor: next })).items)).toEqual(users.slice(8));
  });
});

describe.runIf(hasPostgres)('four times the list makes PostgreSQL visit at most six times the rows', () => {
  const twoUsers = (url, n) => mergedUsers(url, { ada: range(1, n), bob: range(n / 2, n * 1.5) });

  test.each([
    ['memories', twoUsers, listMemories, listOptions],
    ['collisions', twoUsers, listCollisions, collisionsOptions],
    ['jobs', (url, n) => queue(url, n, 1), listJobs, jobsOptions],
  ])('%s', async (_, build, list, check) => {
    const visited = () => only`
      select sum(pg_stat_get_xact_tuples_returned(oid)) as rows from pg_class
      where relnamespace = current_schema()::regnamespace`;
    const costs = [];
    for (const n of [300, 1200]) {
      const url = await postgres.create();
      await build(url, n);
      const db = closing(await connect(url, { migrate: false }));
      await db.write(() => run`analyze memories, user_state, users, sessions, jobs`);
      const ref = { app: 'default', user: 'ada', runtime: { now: Date.now } };
      let rows = 0;
      const items = await allOf((page) =>
        db.read(function* () {
          const before = yield* visited();
          const answer = yield* list(ref, check(page, 'options'));
          rows += (yield* visited()).rows - before.rows;
          return answer;
        }),
      );
      expect(items.length).toBeGreaterThanOrEqual(n);
      costs.push(rows);
    }
    expect(costs[1] / costs[0]).toBeLessThan(6);
  });
});
