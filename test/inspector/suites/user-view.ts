import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { fakeClock } from '../../support/keep.js';
import { confirm, follow, inspect, press, sees, seesEvent } from '../browser.js';
import { turns } from '../conversation.js';

const HOUR = 3_600_000;

export function userView() {
  test.each(['sessions', 'users'])('the %s are paged and searchable', async (list) => {
    const { page, visit, keep } = await inspect();
    for (let number = 1; number <= 30; number++) await keep.user(`user-${number}`).session(`chat-${number}`);
    const rows = () => page.locator('tbody tr').count();
    await visit(list);
    await expect.poll(rows).toBe(25);
    await press(page, 'Next');
    await expect.poll(rows).toBe(5);
    await page.keyboard.press('/');
    await page.keyboard.type('-17');
    await expect.poll(rows).toBe(1);
    await page.reload();
    await follow(page, 'user-17');
    await page.getByRole('heading', { name: 'user-17' }).waitFor();
  });

  test('a search leads to the event that matched', async () => {
    const { page, visit, ann } = await inspect();
    await (await ann.session('chat')).append([...turns(5), { role: 'user', content: 'I keep bees.' }, ...turns(100)]);
    await visit('user', { user: 'ann' });
    await page.getByRole('searchbox').fill('bees');
    await follow(page, 'chat #11');
    await seesEvent(page, 11);
  });

  test('a memory shows its source and history, is corrected, and is forgotten only after asking', async () => {
    const { page, visit, ann } = await inspect();
    await (await ann.session('chat')).append([{ role: 'user', content: 'I live in Leeds.' }]);
    await ann.remember('Lives in Leeds', { key: 'home', source: { session: 'chat', seq: 1 } });
    const texts = async () => (await ann.memories()).items.map(({ text }) => text);
    await visit('user', { user: 'ann', tab: 'memories' });
    await sees(page, 'chat #1');

    await confirm(page, 'Correct', 'Lives in York');
    expect(await texts()).toEqual(['Lives in York']);
    await sees(page, 'Lives in York');
    await press(page, 'History');
    await sees(page.locator('.history'), 'Lives in Leeds');

    await press(page, 'Forget…');
    await page.getByRole('dialog').press('Escape');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    expect(await texts()).toEqual(['Lives in York']);
    await confirm(page, 'Forget');
    await sees(page, 'No memories');
    expect(await texts()).toEqual([]);
  });

  test('state updates live, and credentials and open tasks are listed', async () => {
    const { page, visit, ann, keep } = await inspect();
    await keep.identities.confirm((await ann.link({ kind: 'email', value: 'ann@example.com' })).token, { user: 'ann' });
    await (await ann.session('chat')).saveTask('visa', { step: 'address' });
    await visit('user', { user: 'ann', tab: 'state' });
    await sees(page, 'No state');
    await ann.state.set({ plan: 'gold' });
    await sees(page, '"gold"');
    await follow(page, 'Tasks');
    await page.getByRole('row', { name: 'visa chat address' }).waitFor();
    await follow(page, 'Identity');
    await page.getByRole('row', { name: 'email ann@example.com' }).waitFor();
  });

  test('one button extends a session that is about to expire', async () => {
    const clock = fakeClock(Date.now() - 19 * HOUR);
    const { page, visit, ann } = await inspect({ store: { clock: clock.now } });
    const session = await ann.session('form', { idleTimeout: 20 * HOUR });
    clock.advance(19 * HOUR);
    await visit('user', { user: 'ann' });
    await sees(page, 'An expired session keeps');
    await press(page, 'Extend');
    await page.getByText('An expired session keeps').waitFor({ state: 'detached' });
    expect((await session.info()).expiresAt).toBe(clock.now() + 20 * HOUR);
  });

  test('an export can be restored, and erasing a user needs the word typed', async () => {
    const { page, visit, ann, keep } = await inspect();
    await (await ann.session('chat')).append(turns(2));
    await visit('user', { user: 'ann' });
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Export')]);
    const lines = (await readFile(await download.path(), 'utf8')).trim().split('\n');

    await press(page, 'Erase…');
    expect(await page.getByRole('button', { name: 'Erase', exact: true }).isDisabled()).toBe(true);
    await press(page, 'Cancel');
    await confirm(page, 'Erase', 'erase');
    await sees(page, 'No users yet');
    const { sessions } = await keep.user('ann').restore(lines.map((line) => JSON.parse(line)));
    expect(sessions).toMatchObject([{ id: 'chat', added: 4 }]);
  });
}
