import { setImmediate as nextTurn } from 'node:timers/promises';
import { beginSlice } from '../../../base/pace.js';
import type { Query } from '../query.js';
import { type Connection, TooLong } from './connection.js';
import { isBusy } from './faults.js';
import { pause } from './locks.js';
import type { Thread } from './thread.js';

/** These bound how long one commit holds the lock and the event loop. The second is in milliseconds. */
const LARGEST_GROUP = 128;
const LONGEST_GROUP = 25;

type Work = () => Query<unknown>;

interface Write {
  /** A write has `work` while it may share a transaction, and `alone` once it must run with the others waiting. */
  work?: Work;
  alone?: () => Promise<unknown>;
  deadline: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * This process's writes, in the order in which they came. Those that arrive in one turn of the event loop share a
 * transaction, and so one sync to disk. One that proves too long for the event loop starts again on `thread`.
 */
export class Writer {
  #waiting: Write[] = [];
  #draining = false;

  constructor(
    private readonly connection: Connection,
    private readonly thread: Thread,
    private readonly lockTimeout: number,
  ) {}

  write<T>(work: () => Query<T>): Promise<T> {
    return this.#enqueue({ work });
  }

  /** Runs `task` in its turn among the writes. Those behind it wait, and do not time out. */
  alone<T>(task: () => Promise<T>): Promise<T> {
    return this.#enqueue({ alone: task });
  }

  #enqueue<T>({ work, alone }: Pick<Write, 'work' | 'alone'>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ work, alone, deadline: performance.now() + this.lockTimeout, resolve, reject });
      if (!this.#draining) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    let attempt = 0;
    // After a group fails as a whole, its writes go one by one, so that only those at fault fail.
    let toRetryAlone = 0;
    while (this.#waiting.length > 0) {
      await (attempt === 0 ? nextTurn() : pause(attempt));
      const [first] = this.#waiting;
      if (first?.alone) {
        await this.#runAlone(first, first.alone);
        continue;
      }
      const group = this.#waiting.slice(0, toRetryAlone > 0 ? 1 : LARGEST_GROUP);
      let done = 1;
      try {
        const settlers = this.#commit(group);
        for (const settle of settlers) settle();
        done = settlers.length;
      } catch (error) {
        if (isBusy(error)) {
          attempt++;
          this.#expire(error);
          continue;
        }
        if (group.length > 1) {
          toRetryAlone = group.length;
          continue;
        }
        if (error instanceof TooLong) {
          this.#moveToThread(first as Write);
          continue;
        }
        first?.reject(error);
      }
      this.#waiting.splice(0, done);
      attempt = 0;
      toRetryAlone--;
    }
    this.#draining = false;
  }

  async #runAlone({ resolve, reject }: Write, task: () => Promise<unknown>): Promise<void> {
    await task().then(resolve, reject);
    this.#waiting.shift();
    for (const write of this.#waiting) write.deadline = performance.now() + this.lockTimeout;
  }

  #moveToThread(write: Write): void {
    write.alone = () => this.thread.transaction('write', write.work as Work);
  }

  /**
   * Commits the start of `group`, and returns a function for each write in it that settles its promise. A rejection
   * also waits for the commit, because it may have been caused by an earlier write of the group.
   */
  #commit(group: Write[]): (() => void)[] {
    beginSlice();
    return this.connection.transaction('begin immediate', () => {
      if (group.length === 1) return group.map((write) => this.#run(write));
      const until = performance.now() + LONGEST_GROUP;
      const settlers: (() => void)[] = [];
      for (const write of group) {
        const settle = write.alone ? undefined : this.#runInSavepoint(write);
        if (settle) settlers.push(settle);
        if (!settle || performance.now() > until) break;
      }
      return settlers;
    });
  }

  #run(write: Write): () => void {
    const result = this.connection.run((write.work as Work)(), 'write');
    return () => write.resolve(result);
  }

  /** Returns nothing if the write was moved to the thread. */
  #runInSavepoint(write: Write): (() => void) | undefined {
    this.connection.command('savepoint write');
    let settle: (() => void) | undefined;
    try {
      settle = this.#run(write);
    } catch (error) {
      if (!this.connection.inTransaction) throw error;
      this.connection.command('rollback to write');
      if (error instanceof TooLong) this.#moveToThread(write);
      else settle = () => write.reject(error);
    }
    this.connection.command('release write');
    return settle;
  }

  #expire(error: unknown): void {
    const now = performance.now();
    while (this.#waiting[0] && !this.#waiting[0].alone && this.#waiting[0].deadline <= now) {
      this.#waiting.shift()?.reject(error);
    }
  }
}
