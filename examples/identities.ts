import { open, TurnkeepError } from 'turnkeep';

const keep = await open(':memory:');

// Your application sends the token to `credential.value`. Ann follows the link while she is signed in.
const { token, credential } = await keep.user('ann').link({ kind: 'email', value: ' Ann@Example.com' });
await keep.identities.confirm(token, { user: 'ann' });
console.log(credential.value, 'belongs to', (await keep.identities.resolve(credential))?.id);

// Eve asks for the same address. Even with the token in hand she gets an error, and not Ann's account.
const attempt = await keep.user('eve').link({ kind: 'email', value: 'ann@example.com' });
try {
  await keep.identities.confirm(attempt.token, { user: 'eve' });
} catch (error) {
  if (!(error instanceof TurnkeepError)) throw error;
  console.log('Eve gets', error.code);
}

const phone = await keep.user('ann').link({ kind: 'phone', value: '020 7946 0958', country: 'GB' });
await keep.identities.confirm(phone.token, { user: 'ann' });
await keep.user('ann').unlink(credential);
for (const { kind, value } of (await keep.user('ann').credentials()).items) console.log('Ann has', kind, value);

await keep.close();
