import { describe, expect, test } from 'vitest';
import { databases } from '../support/databases.js';
import { allOf, gate, openKeep } from '../support/keep.js';
import { chatter, say, startProcess } from './processes.js';

const upTo = (length) => Array.from({ length }, (_, n) => n);

describe.each(databases)('many writers on $name', ({ create }) => {
  test('eight processes append during a slow compaction: all land, in order and without gaps', async () => {
    const url = await create();
    const slow = gate();
    const keep = await openKeep(url, { summarizer: () => slow.pass().then(() => 'The story so far') });
    const session = await keep.user('ada').session('s', { budget: 100_000 });
    await session.append(chatter(40));
    const writers = await Promise.all(upTo(8).map(() => startProcess(url)));
    const compacting = session.compact({ through: 30, timeout: 600_000 });
    await slow.reached;

    const heads = await Promise.all(
      writers.map(async (writer, w) => {
        const own = [];
        for (const n of upTo(25)) {
          const state = { session: { [w]: n }, user: { [w]: n }, app: { [w]: n } };
          own.push((await writer.session('s').append([say(`${w}.${n}`)], { state })).head);
        }
        return own;
      }),
    );
    slow.open();
    await compacting;

    const events = await allOf(session.events);
    expect(events.map(({ seq }) => seq)).toEqual(upTo(240).map((n) => n + 1));
    for (const [w, own] of heads.entries()) {
      expect(own.map((head) => events[head - 1].message.content)).toEqual(upTo(25).map((n) => `${w}.${n}`));
    }
    const { summary, events: tail, state } = await session.window();
    expect(summary).toMatchObject({ through: 30, degraded: false });
    expect(tail.filter(({ seq }) => seq > 30)).toEqual(events.slice(30));
    const last = Object.fromEntries(upTo(8).map((w) => [w, 24]));
    expect(state).toEqual({ session: last, user: last, app: last });
    expect((await keep.verify()).problems).toEqual([]);
  });

  test('processes that race with one key, or one expected head, write once', async () => {
    const url = await create();
    const sessions = (await Promise.all(upTo(3).map(() => startProcess(url)))).map(({ session }) => session('s'));
    for (const round of upTo(10)) {
      const keyed = await Promise.all(sessions.map((session) => session.append([say('once')], { key: `k${round}` })));
      const expectedHead = 2 * round + 1;
      expect(keyed).toEqual(upTo(3).map(() => ({ head: expectedHead })));
      const raced = await Promise.allSettled(
        sessions.map((session) => session.append([say('mine')], { expectedHead })),
      );
      expect(raced.map(({ reason }) => reason?.code ?? 'won').sort()).toEqual(['CONFLICT', 'CONFLICT', 'won']);
    }
  });
});
