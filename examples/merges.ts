import { open } from 'turnkeep';

const keep = await open(':memory:');
const home = keep.user('ann');
const work = keep.user('ann-at-work');

for (const user of [home, work]) {
  await user.recordEvidence({ kind: 'device', value: 'a3f9c2' });
  const chat = await user.session('notes');
  await chat.append([{ role: 'user', content: `Written as ${user.id}.` }]);
}

async function show(when: string): Promise<void> {
  for (const user of [home, work]) {
    const { items } = await user.sessions();
    console.log(`${when}, ${user.id} has ${items.map(({ id }) => id).join(' and ')}`);
  }
}

// Each user confirms while signed in. A shared device alone is weak evidence, so a person decides.
const { id } = await keep.merges.request({ from: work.id, into: home.id });
await keep.merges.confirm(id, { user: work.id });
await keep.merges.confirm(id, { user: home.id });

for (const merge of (await keep.merges.list({ status: 'review' })).items) {
  console.log(`${merge.from} into ${merge.into}:`, merge.assessment);
  await keep.merges.approve(merge.id, { by: 'support', note: 'Same billing address' });
}
await show('Merged');

await keep.merges.undo(id, { by: 'support' });
await show('Undone');

await keep.close();
