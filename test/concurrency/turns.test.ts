import { describe, expect, test } from 'vitest';
import { kits } from '../support/conversations/index.js';
import { databases } from '../support/databases.js';
import { allOf, fakeClock, openKeep } from '../support/keep.js';
import { stores } from '../support/stores.js';
import { answer, say, startProcess } from './processes.js';

const refused = { code: 'CONFLICT', details: { reason: 'turn' } };

describe.each(stores)('the turn lease on $name', ({ open }) => {
  async function setUp() {
    const clock = fakeClock();
    const user = (await open({ clock: clock.now })).user('ada');
    return { clock, user, phone: await user.session('s'), laptop: await user.session('s') };
  }

  test('keeps a second device out until its time is up, and says when that is', async () => {
    const { clock, phone, laptop } = await setUp();
    const { expiresAt } = await phone.claimTurn({ ttl: 1000 });
    expect(expiresAt).toBe(clock.now() + 1000);
    clock.advance(999);
    await expect(laptop.claimTurn()).rejects.toMatchObject({
      code: 'CONFLICT',
      details: { reason: 'turn', expiresAt },
    });
    clock.advance(1);
    expect((await laptop.claimTurn()).expiresAt).toBe(clock.now() + 60_000);
  });

  test('is renewed by its token', async () => {
    const { clock, phone, laptop } = await setUp();
    const { token } = await phone.claimTurn({ ttl: 1000 });
    clock.advance(900);
    expect(await phone.claimTurn({ token, ttl: 1000 })).toEqual({ token, expiresAt: clock.now() + 1000 });
    clock.advance(900);
    await expect(laptop.claimTurn()).rejects.toMatchObject(refused);
  });

  test('is released from another request, after which its token is spent', async () => {
    const { phone, laptop } = await setUp();
    const { token } = await phone.claimTurn();
    await laptop.releaseTurn(token);
    await laptop.releaseTurn(token);
    await expect(phone.append([answer('late')], { turn: token })).rejects.toMatchObject(refused);
    expect((await laptop.claimTurn()).token).not.toBe(token);
  });

  test('takes a late reply if nobody has claimed the turn since', async () => {
    const { clock, phone } = await setUp();
    const { token } = await phone.claimTurn({ ttl: 1000 });
    clock.advance(5000);
    expect(await phone.append([answer('slow')], { turn: token })).toEqual({ head: 1 });
  });

  test('that was taken over can neither write, renew nor release', async () => {
    const { phone, laptop } = await setUp();
    const { token } = await phone.claimTurn();
    const taken = await laptop.claimTurn({ takeOver: true });
    await expect(phone.write([], { turn: token, state: { user: { a: 1 } } })).rejects.toMatchObject(refused);
    await expect(phone.claimTurn({ token })).rejects.toMatchObject(refused);
    await phone.releaseTurn(token);
    expect(await laptop.append([answer('mine')], { turn: taken.token })).toEqual({ head: 1 });
  });

  test('still acknowledges the retry of a write that landed before the turn passed', async () => {
    const { phone, laptop } = await setUp();
    const write = { turn: (await phone.claimTurn()).token, key: 'reply' };
    await phone.append([answer('once')], write);
    await laptop.claimTurn({ takeOver: true });
    expect(await phone.append([answer('once')], write)).toEqual({ head: 1 });
  });

  test('belongs to one session, and lets outside appends land', async () => {
    const { user, phone, laptop } = await setUp();
    const { token } = await phone.claimTurn();
    expect(await laptop.append([say('webhook')])).toEqual({ head: 1 });
    for (const other of [await user.session('other'), await phone.fork('fork')]) {
      await expect(other.append([answer('stray')], { turn: token })).rejects.toMatchObject(refused);
      await other.claimTurn();
    }
    await expect(phone.claimTurn({ ttl: 0 })).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  });
});

describe.each(databases)('turns across processes on $name', ({ create }) => {
  test('a worker that stalled is refused once another has taken its turn', async () => {
    const url = await create();
    const [a, b] = await Promise.all([startProcess(url, { time: 0 }), startProcess(url, { time: 60_000 })]);
    await a.session('s').append([say('Book it')]);
    const stalled = await a.session('s').claimTurn();
    const { token } = await b.session('s').claimTurn();
    await b.session('s').append([answer('Booked by B')], { turn: token });

    await expect(a.session('s').append([answer('Booked by A')], { turn: stalled.token })).rejects.toMatchObject(
      refused,
    );
    expect((await a.session('s').context()).messages).toEqual([say('Book it'), answer('Booked by B')]);
  });

  test('of several that claim a turn at once, one gets it', async () => {
    const url = await create();
    const processes = await Promise.all([1, 2, 3].map(() => startProcess(url)));
    for (let round = 0; round < 10; round++) {
      const claims = await Promise.allSettled(processes.map(({ session }) => session(`s${round}`).claimTurn()));
      expect(claims.map(({ reason }) => reason?.details.reason ?? 'won').sort()).toEqual(['turn', 'turn', 'won']);
    }
  });

  test("a webhook's message lands during an open call, and the call stays beside its result", async () => {
    const url = await create();
    const webhook = await startProcess(url);
    const user = (await openKeep(url)).user('ada');
    for (const [format, kit] of Object.entries(kits)) {
      const session = await user.session(format, { format });
      const call = { id: 'call_1', name: 'charge' };
      const { token: turn } = await session.claimTurn();
      const [request, reply] = [kit.user('Pay'), kit.reply({ calls: [{ ...call, input: {} }] })];
      const [notice, results] = [kit.user('The parcel has shipped'), kit.results([{ ...call, text: 'Charged' }])];
      await session.append([request, ...reply], { turn });
      await webhook.session(format).append([notice]);
      await session.append(results, { turn });

      const stored = (await allOf(session.events)).map(({ message }) => message);
      expect(stored).toEqual([request, ...reply, notice, ...results]);
      const context = await session.context();
      expect(kit.refusal(context), format).toBeUndefined();
      expect(context.messages, format).toEqual([request, ...reply, ...results, notice]);
    }
  });
});
