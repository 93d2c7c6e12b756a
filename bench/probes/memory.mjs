// Needs --expose-gc.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { open } from '../../dist/index.js';
import { chatMessage, messageAt } from '../harness/workload.mjs';

const AT_ONCE = 64;

/** Each session is a new user's, gets a message and is asked for a context. Returns the memory at each count. */
export async function serve(url, counts) {
  const keep = await open(url, { background: false });
  let served = 0;
  async function serveUntil(count) {
    while (served < count) {
      const n = served++;
      const message = chatMessage(messageAt(2 * n));
      const session = await keep.user(`user-${n}`).session('chat');
      await session.append([message]);
      assert.deepEqual((await session.context()).messages, [message]);
    }
  }

  const usage = [];
  for (const count of counts) {
    await Promise.all(Array.from({ length: AT_ONCE }, () => serveUntil(count)));
    // One collection leaves V8 with up to 50 MiB of empty pages. They go back to the system later, on another thread.
    for (let collection = 0; collection < 3; collection++) {
      globalThis.gc();
      await sleep(500);
    }
    usage.push(process.memoryUsage());
  }
  await keep.close();
  return usage;
}
