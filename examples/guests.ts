import { open } from 'turnkeep';

const keep = await open(':memory:');

// A visitor arrives. Keep the token in a cookie; `keep.guest(token)` finds the same guest again.
const { user: guest, token } = await keep.guest();
const chat = await guest.session('trip');
await chat.append([{ role: 'user', content: 'Find me a vegetarian hotel in Lisbon.' }]);
await guest.remember('Is vegetarian');
await guest.state.set({ language: 'pt' });

// The visitor signs in to an account that already has a language.
const ann = keep.user('ann');
await ann.state.set({ language: 'en' });

const { sessions, memories } = await ann.previewGuest(token);
console.log(`Keep ${sessions.count} conversation and ${memories.count} memory?`);
await ann.claimGuest(token, { keep: true });

console.log('The conversation belongs to', (await chat.info()).user);
console.log('Remembered:', (await ann.memories()).items[0]?.text);
console.log('State:', await ann.state.get());
console.log('Hidden by the account:', (await ann.collisions()).items);

await keep.close();
