// Writers that each append to a session of their own, one message after another.
import assert from 'node:assert/strict';
import { open } from '../../dist/index.js';
import { sample } from '../harness/timing.mjs';
import { chatMessage, messageAt } from '../harness/workload.mjs';

let keep;
let written = 0;
const teams = [];

/** With no worker: it would compact a lone writer's long session, and so flatter the many. */
export async function start(url, shapes) {
  keep = await open(url, { background: false });
  for (const [team, { writers, users }] of shapes.entries()) {
    const session = (_, writer) => keep.user(`user-${team}-${writer % users}`).session(`chat-${writer}`);
    teams.push(await Promise.all(Array.from({ length: writers }, session)));
  }
}

export async function write(team, ms) {
  const before = () => [chatMessage(messageAt(written++))];
  const began = performance.now();
  const times = await Promise.all(teams[team].map((chat) => sample(ms, (sent) => chat.append(sent), { before })));
  return { times: times.flat(), seconds: (performance.now() - began) / 1000 };
}

export async function close() {
  let stored = 0;
  for (const session of teams.flat()) stored += (await session.info()).head;
  assert.equal(stored, written, 'Some appends were lost');
  await keep.close();
}
