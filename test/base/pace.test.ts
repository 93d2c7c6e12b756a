import { setImmediate } from 'node:timers/promises';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { paced } from '../../src/base/pace.js';

beforeEach(() => setImmediate());

/** Runs steps that take these times on a scripted clock. Returns the turn of the event loop in which each ran. */
async function turnsOf(durations) {
  let [time, turn, isOver] = [0, 0, false];
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => time);
  onTestFinished(() => clock.mockRestore());
  const counting = (async () => {
    for (; !isOver; turn++) await setImmediate();
  })();
  const turns = [];
  function* steps() {
    for (const duration of durations) {
      turns.push(turn);
      time += duration;
      yield;
    }
  }
  await paced(steps());
  isOver = true;
  await counting;
  return turns;
}

test('short steps share a turn of the event loop until its slice is used up', async () => {
  expect(await turnsOf([5, 5, 5, 5, 20, 20, 1])).toEqual([0, 0, 1, 1, 2, 3, 4]);
});

test('a step that was far too long is followed by several turns for others', async () => {
  const [long, next] = await turnsOf([500, 1]);
  expect(next - long).toBeGreaterThan(1);
});
