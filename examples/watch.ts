// A desktop shows the user's settings, and hears when a phone changes them.
import { open } from 'turnkeep';

const keep = await open(':memory:');
const desktop = keep.user('alice');
const phone = keep.user('alice');
await phone.state.set({ language: 'en' });

const after = await desktop.position();
console.log(`language is ${(await desktop.state.get()).language}`);

// This falls between the desktop's read and its watch.
await phone.state.set({ language: 'de' });

for await (const change of desktop.watch({ after })) {
  if (change.type !== 'state' && change.type !== 'reload') continue;
  console.log(`language is now ${(await desktop.state.get()).language}`);
  break;
}

await keep.close();
