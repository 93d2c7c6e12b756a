import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, test, vi } from 'vitest';
import { databases } from '../support/databases.js';
import { gate, openKeep } from '../support/keep.js';
import { chatter, startProcess } from './processes.js';

const options = { budget: 1000, compaction: { summarizerWindow: 10_000 } };
const compactions = async (keep) => (await keep.jobs()).items.filter(({ kind }) => kind === 'compact');

describe.each(databases)('jobs across processes on $name', ({ create }) => {
  /** A session over its budget, whose compaction is waiting for a worker. */
  async function setUp(given = {}) {
    const url = await create();
    const keep = await openKeep(url, { summarizer: () => 'From the test', ...given });
    const session = await keep.user('ada').session('s', options);
    await session.append(chatter(31));
    return { url, keep, session };
  }

  test('the job of a killed worker is taken over five seconds later, and not before', async () => {
    const { url, keep, session } = await setUp({ clock: () => 0 });
    const stuck = gate();
    const summarizer = vi.fn(() => 'From the successor');
    const [doomed, successor] = await Promise.all([
      startProcess(url, { time: 0, summarizer: stuck.pass }),
      startProcess(url, { time: 4999, summarizer }),
    ]);
    doomed.keep.work();
    await stuck.reached;
    await doomed.kill();

    await successor.keep.drain({ timeout: 300 });
    expect(summarizer).not.toHaveBeenCalled();
    expect(await compactions(keep)).toMatchObject([{ running: true }]);
    successor.keep.work();
    await successor.keep.setTime(5000);
    await expect.poll(() => compactions(keep)).toEqual([]);
    const summarised = summarizer.mock.calls.flat(2);
    expect(summarised).toEqual(summarised.map((_, index) => index + 1));
    expect(JSON.stringify((await session.context()).messages)).toContain('From the successor');
  });

  test('a worker that lives keeps its job for as long as the model takes', async () => {
    const { url, keep } = await setUp({ clock: () => 0 });
    const slow = gate();
    const summarizer = vi.fn(() => slow.pass().then(() => 'Slow'));
    const worker = await startProcess(url, { time: 0, summarizer });
    const draining = worker.keep.drain();
    await slow.reached;
    // Each step is within the lease, or the worker's next look for work would race with its renewal.
    for (const time of [4000, 8000]) {
      await worker.keep.setTime(time);
      await expect.poll(() => compactions(keep)).toMatchObject([{ running: true, dueAt: time + 5000 }]);
    }
    expect(summarizer).toHaveBeenCalledOnce();
    slow.open();
    await draining;
    expect(await compactions(keep)).toEqual([]);
  });

  test('two processes that need the same compaction pay for one model call', async () => {
    const { url } = await setUp({ clock: () => 0 });
    const slow = gate();
    const summarizer = vi.fn(() => slow.pass().then(() => 'Paid for once'));
    const processes = await Promise.all([1, 2].map(() => startProcess(url, { time: 0, summarizer })));
    const contexts = Promise.all(processes.map(({ session }) => session('s').context({ timeout: 600_000 })));
    await slow.reached;
    // Writes of one process queue up, so after these both have seen that there is no summary yet.
    for (let n = 0; n < 5; n++) await Promise.all(processes.map(({ session }) => session('s').releaseTurn('none')));
    slow.open();

    const [first, second] = await contexts;
    expect(summarizer).toHaveBeenCalledOnce();
    expect(JSON.stringify(first.messages)).toContain('Paid for once');
    expect(second).toEqual(first);
  });

  test('a drain that runs out of time aborts the model and hands the job back, unharmed', async () => {
    const signals = [];
    const { url, keep } = await setUp({ summarizer: ({ signal }) => new Promise(() => signals.push(signal)) });
    for (let timeout = 200; signals.length === 0; timeout *= 2) await keep.drain({ timeout });
    expect(signals[0].aborted).toBe(true);
    expect(await compactions(keep)).toMatchObject([{ running: false, attempts: 0 }]);

    const next = await startProcess(url, { summarizer: () => 'Finished by the next request' });
    await next.keep.drain({ timeout: 600_000 });
    expect((await keep.jobs()).items).toEqual([]);
  });

  test('a process that never closes its store ends, with work waiting and a model that hangs', async () => {
    const { url } = await setUp();
    const script = `
      import { open } from ${JSON.stringify(new URL('../../dist/index.js', import.meta.url).href)};
      const alive = setInterval(() => {}, 1000);
      const summarizer = () => new Promise(() => { clearInterval(alive); console.log('summarising'); });
      const keep = await open(process.argv[1], { summarizer });
      const session = await keep.user('ada').session('expiring', { idleTimeout: 86_400_000 });
      await session.append([{ role: 'user', content: 'Hello' }]);
      await session.context();
      await keep.drain({ user: 'nobody', timeout: 86_400_000 });`;
    const run = promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, url], { timeout: 100_000 });
    expect(await run).toEqual({ stdout: 'summarising\n', stderr: '' });
  });
});
