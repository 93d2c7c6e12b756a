import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { hasPostgres, postgres } from '../support/databases.js';
import { allOf, openKeep } from '../support/keep.js';
import { hasPgBouncer, startPgBouncer } from '../support/pgbouncer.js';
import { startProxy } from '../support/postgres-proxy.js';
import { answer, chatter, say, startProcess } from './processes.js';

test.runIf(hasPostgres && hasPgBouncer())('processes migrate, converse and compact through PgBouncer', async () => {
  const bouncer = await startPgBouncer(await postgres.create());
  onTestFinished(() => bouncer.stop());
  const onError = vi.fn();
  const summarizer = () => 'Through the pooler';
  const [keep, other] = await Promise.all([
    openKeep(bouncer.url, { summarizer, onError, background: true }),
    startProcess(bouncer.url, { summarizer, options: { background: true } }),
  ]);
  const user = keep.user('ada');
  const session = await user.session('s', { budget: 1000 });

  for (const [n, message] of chatter(60).entries()) {
    const [writer, reader] = n % 2 ? [session, other.session('s')] : [other.session('s'), session];
    const { token: turn } = await writer.claimTurn();
    await writer.append([message], { turn, key: `k${n}`, state: { session: { n }, user: { n } } });
    await reader.releaseTurn(turn);
    const context = await reader.context();
    expect(context).toMatchObject({ head: n + 1, degraded: false });
    expect(context.messages.at(-1)).toEqual(message);
  }
  await keep.drain();
  expect((await session.window()).summary.text).toContain('Through the pooler');
  expect(JSON.stringify(await user.search('Message 17'))).toContain('Message 17.');
  await user.restore(session.export(), { session: 'copy' });
  expect(await keep.verify()).toEqual({ sessions: 2, events: 120, problems: [] });
  await keep.close();
  expect(onError).not.toHaveBeenCalled();
});

describe.runIf(hasPostgres)('a connection that breaks at the commit', () => {
  async function setUp() {
    const url = await postgres.create();
    const proxy = await startProxy(url);
    onTestFinished(() => proxy.stop());
    const session = await (await openKeep(proxy.url, { postgres: { pooler: true } })).user('ada').session('s');
    const stored = async () => allOf((await (await openKeep(url)).user('ada').session('s')).events);
    return { url, proxy, session, stored };
  }

  test.each(['before', 'after'])('%s it lands, leaves one event and one answer', async (when) => {
    const { proxy, session, stored } = await setUp();
    proxy.cutAtCommit(when);
    expect(await session.append([say('Pay once')])).toEqual({ head: 1 });
    expect(await stored()).toHaveLength(1);
  });

  test.each([
    ['before', 0],
    ['after', 1],
  ])('%s it lands, with the server gone, fails; a retry from any process lands once', async (when, landed) => {
    const { url, proxy, session, stored } = await setUp();
    const write = [[answer('Paid')], { key: 'payment', state: { user: { paid: true } } }];
    proxy.cutAtCommit(when, async () => {
      proxy.mode = 'refuse';
      proxy.cutAll();
    });
    await expect(session.append(...write)).rejects.toMatchObject({ code: 'UNAVAILABLE' });
    expect(await stored()).toHaveLength(landed);

    proxy.mode = 'open';
    const other = (await startProcess(url)).session('s');
    expect(await Promise.all([session.append(...write), other.append(...write)])).toEqual([{ head: 1 }, { head: 1 }]);
    expect(await stored()).toHaveLength(1);
  });
});
