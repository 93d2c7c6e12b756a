import { expect, test } from 'vitest';
import { fakeClock } from '../../support/keep.js';
import { confirm, follow, inspect, press, sees } from '../browser.js';

async function queueMerge(keep, from) {
  for (const user of [from, 'ann']) await keep.user(user).recordEvidence({ kind: 'device', value: `${from}-tablet` });
  const { id } = await keep.merges.request({ from, into: 'ann' });
  for (const user of [from, 'ann']) await keep.merges.confirm(id, { user });
  return id;
}

export function review() {
  test('a merge shows its evidence, and is approved, undone or rejected', async () => {
    const { page, visit, keep } = await inspect();
    const first = await queueMerge(keep, 'bob');
    await visit('merges');
    await sees(page, '1 device in common');
    await page.getByRole('row', { name: 'device bob-tablet both' }).waitFor();
    await confirm(page, 'Approve', 'Same billing address');
    await sees(page, 'Nothing to review');
    expect(await keep.merges.get(first)).toMatchObject({
      status: 'merged',
      decision: { note: 'Same billing address' },
    });
    await follow(page, 'Merged');
    await confirm(page, 'Undo');
    expect((await keep.merges.get(first)).status).toBe('undone');

    const second = await queueMerge(keep, 'cy');
    await follow(page, 'To review');
    await confirm(page, 'Reject');
    expect((await keep.merges.get(second)).status).toBe('rejected');
  });

  test('a lagging job and a failed one are told apart, and a retry makes it due', async () => {
    const clock = fakeClock(Date.now() - 3_600_000);
    const extractor = async () => {
      throw new Error('The model is down');
    };
    const { page, visit, keep, ann } = await inspect({ store: { clock: clock.now, extractor, onError() {} } });
    await (await ann.session('chat')).append([{ role: 'user', content: 'I keep bees.' }]);
    await visit('jobs');
    await page.getByRole('row', { name: 'extract lagging ann chat' }).waitFor();

    await keep.drain();
    await follow(page, 'Failed');
    await page.getByRole('row', { name: /extract failed 1 time.*The model is down/ }).waitFor();
    const dueAt = async () => (await keep.jobs({ failed: true })).items[0].dueAt;
    expect(await dueAt()).toBeGreaterThan(clock.now());
    await press(page, 'Retry');
    await expect.poll(dueAt).toBe(clock.now());
  });
}
