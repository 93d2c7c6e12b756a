// What the example database holds. The people and the shop are made up.
import { readFile } from 'node:fs/promises';
import { type Keep, type MessageOf, open, type User } from 'turnkeep';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const TRANSCRIPT = new URL('../transcripts/double-charge.jsonl', import.meta.url);

/** Plays the transcript as its agent did, taking a context before each reply. */
async function incident(user: User, tick: () => void): Promise<void> {
  const session = await user.session('double-charge', { title: 'Customer charged twice', budget: 2500 });
  for (const line of (await readFile(TRANSCRIPT, 'utf8')).trim().split('\n')) {
    const message: MessageOf<'openai'> = JSON.parse(line);
    if (message.role === 'assistant') await session.context();
    tick();
    await session.append([message]);
  }

  const source = (seq: number) => ({ session: session.id, seq });
  await user.remember('Wants no refunds made until the fix is live.', { key: 'refund-timing', source: source(14) });
  await user.remember('Wants customers refunded now that the fix is live.', {
    key: 'refund-timing',
    source: source(61),
  });
  await user.remember('Business accounts get a credit note from Finance, never a card refund.', { source: source(19) });
}

async function handover(user: User): Promise<void> {
  const session = await user.session('on-call-handover', { title: 'On-call handover', idleTimeout: 7 * DAY });
  await session.append([
    { role: 'user', content: 'I am on call next week. Keep your replies short, and page me only for checkout.' },
    { role: 'assistant', content: 'Noted: short replies, and pages for checkout only.' },
  ]);
  await user.remember('Prefers short replies.', { key: 'style', source: { session: session.id, seq: 1 } });
  await user.state.set({ team: 'payments', timezone: 'Europe/Lisbon', pageFor: ['checkout'] });
}

async function postmortem(user: User): Promise<void> {
  const session = await user.session('postmortem', { title: 'Postmortem for SUP-48213' });
  await session.append([
    { role: 'user', content: 'Start a postmortem for the double charge. I will finish it tomorrow.' },
    { role: 'assistant', content: 'The timeline is drafted. The cause and the follow-ups are still open.' },
  ]);
  await session.saveTask('write-up', { step: 'cause', data: { done: ['timeline'], open: ['cause', 'follow-ups'] } });
}

/** The two share a device but not a time zone, so a person must decide. */
async function mergeInReview(keep: Keep, into: User): Promise<void> {
  const from = keep.user('sam-mobile');
  const session = await from.session('status-check', { title: 'Is checkout healthy?' });
  await session.append([
    { role: 'user', content: 'Is checkout healthy?' },
    { role: 'assistant', content: 'Yes. No duplicate charge since the deploy.' },
  ]);
  for (const user of [from, into]) await user.recordEvidence({ kind: 'device', value: 'a3f9c2' });
  await from.recordEvidence({ kind: 'timezone', value: 'America/Toronto' });
  await into.recordEvidence({ kind: 'timezone', value: 'Europe/Lisbon' });
  const { id } = await keep.merges.request({ from: from.id, into: into.id });
  for (const user of [from, into]) await keep.merges.confirm(id, { user: user.id });
}

export async function seed(file: string): Promise<void> {
  let now = Date.now() - 6.5 * DAY;
  await using keep = await open(file, { clock: () => now, background: false });
  const sam = keep.user('sam');
  const { token } = await sam.link({ kind: 'email', value: 'sam@example.com' });
  await keep.identities.confirm(token, { user: sam.id });
  await handover(sam);

  now = Date.now() - 40 * MINUTE;
  await incident(sam, () => {
    now += 23_000;
  });
  await postmortem(sam);
  await mergeInReview(keep, sam);
  await keep.drain();
}
