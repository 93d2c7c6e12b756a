// A long form outlasts a 30-minute timeout, and its progress outlasts the session's expiry.
import { open, TurnkeepError } from 'turnkeep';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

let now = Date.now();
const keep = await open(':memory:', { clock: () => now });
const alice = keep.user('alice');

const form = await alice.session('visa', { idleTimeout: 30 * MINUTE });
await form.saveTask('application', { step: 'address', data: { surname: 'Okafor' }, timeout: 2 * DAY });

now += DAY;
console.log(`after a day: ${(await form.info()).status}`);

now += 7 * DAY;
await form.append([{ role: 'user', content: 'Where was I?' }]).catch((error) => {
  if (!(error instanceof TurnkeepError)) throw error;
  console.log(`after a week: ${error.code}`);
});

// On any device:
for (const task of (await alice.tasks()).items) {
  const chat = await alice.session(task.session);
  await chat.extend();
  await chat.append([{ role: 'user', content: 'Where was I?' }]);
  console.log((await chat.context()).messages);
  await chat.finishTask(task.id);
}

await keep.close();
