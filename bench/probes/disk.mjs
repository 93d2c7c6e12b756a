import assert from 'node:assert/strict';
import { open } from '../../dist/index.js';
import { fillSession } from '../contenders/turnkeep.mjs';
import { chatMessage, turnsOf } from '../harness/workload.mjs';

/** Stores, compacts and indexes a history. Returns the bytes of its messages as JSON. */
export async function fill(url, size) {
  const keep = await open(url, { background: false });
  const user = keep.user('alice');
  await fillSession(await user.session('chat'), turnsOf(size));
  await keep.drain();
  assert.deepEqual((await keep.jobs()).items, [], 'The index is not finished');
  await keep.close();

  let bytes = 0;
  for (const turn of turnsOf(size)) {
    for (const message of turn) bytes += Buffer.byteLength(JSON.stringify(chatMessage(message)));
  }
  return bytes;
}
