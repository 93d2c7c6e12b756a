// Erases an event, then an idle session, then the user.
import { open } from 'turnkeep';

const DAY = 24 * 60 * 60_000;

let now = Date.now();
const keep = await open(':memory:', { clock: () => now });
const alice = keep.user('alice');

const chat = await alice.session('trip');
await chat.append([
  { role: 'user', content: 'The door code is 4711.' },
  { role: 'assistant', content: 'Noted.' },
]);
await chat.eraseEvent(1);
console.log((await chat.context()).messages);

now += 100 * DAY;
const plan = await keep.applyRetention({ idleFor: 90 * DAY, dryRun: true });
console.log(`would erase: ${plan.sessions.map(({ id }) => id).join(', ')}`);
await keep.applyRetention({ idleFor: 90 * DAY });

await alice.erase();
console.log(`users left: ${(await keep.users()).items.length}`);

await keep.close();
