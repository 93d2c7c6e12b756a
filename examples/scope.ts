// One process serves two users in turn, and the second finds nothing of the first.
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { open } from 'turnkeep';

// Stands for a library that keeps what it was last given in a global.
const TOOL = `
  let last = 'nothing';
  export function convert(text) {
    const previous = last;
    last = text;
    return previous;
  }`;

const keep = await open(':memory:');

for (const name of ['alice', 'bob']) {
  const chat = await keep.user(name).session('upload');
  const scope = await chat.scope();
  scope.onClose(() => console.log(`${name}'s scope is closed: ${scope.signal.reason.details.reason}`));

  const folder = await scope.folder();
  await writeFile(join(folder, 'tool.mjs'), TOOL);
  const tool = await scope.spawn(join(folder, 'tool.mjs'));
  console.log(`${name} finds: ${await tool.call('convert', `${name}'s tax return`)}`);

  await chat.end();
  console.log(`folder exists: ${existsSync(folder)}`);
}

await keep.close();
