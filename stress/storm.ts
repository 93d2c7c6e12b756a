import { setTimeout as sleep } from 'node:timers/promises';
import { type Attempt, nextOperation, pick, seeded } from './operations.js';
import { Slot } from './slot.js';

const WORKERS = 8;
/** No worker is killed unless this many are at work. */
const QUORUM = 6;
const OPERATIONS_PER_KILL = 20;

export interface Plan {
  url: string;
  seed: number;
  kills: number;
  /** Present for a database that has a server. */
  restarts?: { count: number; restart(): Promise<void> };
  /** The run fails if it is not over by then. */
  deadline: AbortSignal;
}

/** Keeps eight processes writing while it kills them, each in the middle of an operation, and crashes the server. */
export async function storm({ url, seed, kills, restarts, deadline }: Plan) {
  const faults: string[] = [];
  const attempts: Attempt[] = [];
  const counts = { kills: 0, restarts: 0, retries: 0 };
  const slots = Array.from({ length: WORKERS }, () => new Slot(url, faults));
  let isOver = false;
  const goesOn = () => !isOver && faults.length === 0;

  async function work(slot: Slot, index: number): Promise<void> {
    const random = seeded(seed + 7919 * (index + 1));
    for (let n = 0; goesOn(); n++) {
      const attempt: Attempt = nextOperation(random, `${index}.${n}`);
      // Some callers give up, so that the audit also meets writes whose outcome nobody learned.
      const retries = random() < 0.75;
      const pause = random() * 200;
      attempts.push(attempt);
      for (;;) {
        const { heads, killed, unavailable, fault } = await slot.perform(attempt);
        if (unavailable && !restarts) faults.push(`${attempt.kind} was UNAVAILABLE on SQLite`);
        Object.assign(attempt, { heads, acknowledged: !killed && !unavailable && !fault });
        await sleep(pause);
        if (attempt.acknowledged || !retries || !goesOn()) break;
        counts.retries++;
      }
    }
  }

  async function until(condition: () => boolean): Promise<void> {
    while (goesOn() && !condition()) await sleep(2);
  }

  async function progress(): Promise<void> {
    const since = attempts.length;
    await until(() => attempts.slice(since).filter(({ acknowledged }) => acknowledged).length >= OPERATIONS_PER_KILL);
  }

  async function disturb(): Promise<void> {
    const random = seeded(seed);
    const isBusy = () => slots.filter(({ isWarm }) => isWarm).length >= QUORUM && slots.some((slot) => slot.isBusy);
    while (counts.kills < kills && goesOn()) {
      await progress();
      if (restarts && counts.restarts < Math.round(((counts.kills + 1) * restarts.count) / kills)) {
        await until(isBusy);
        await restarts.restart();
        counts.restarts++;
      }
      await until(isBusy);
      const busy = slots.filter((slot) => slot.isBusy);
      if (busy.length === 0) continue;
      await pick(random, busy).kill();
      counts.kills++;
    }
    await progress();
  }

  const killAll = () => Promise.all(slots.map((slot) => slot.kill()));
  function giveUp(): void {
    faults.push('The run was stopped, or ran out of time');
    void killAll();
  }
  deadline.addEventListener('abort', giveUp);
  const record = (error: unknown) => faults.push(String(error));
  const working = slots.map((slot, index) => work(slot, index).catch(record));
  await disturb().catch(record);
  isOver = true;
  await Promise.all(working);
  await killAll();
  deadline.removeEventListener('abort', giveUp);
  return { attempts, faults, ...counts };
}
