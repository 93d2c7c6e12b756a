import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import type { Operation } from './operations.js';

export interface Answer {
  heads?: Record<string, number>;
  unavailable?: boolean;
  killed?: boolean;
  fault?: string;
}

/** The place of one worker, which is filled again whenever the worker is killed. */
export class Slot {
  #child: ChildProcess | undefined;
  #answer: ((answer: Answer) => void) | undefined;
  /** Whether this worker has completed anything, so that a kill would hit more than its start. */
  isWarm = false;

  constructor(
    private readonly url: string,
    private readonly faults: string[],
  ) {}

  get isBusy(): boolean {
    return this.isWarm && this.#answer !== undefined;
  }

  async perform(operation: Operation): Promise<Answer> {
    const child = this.#child ?? (await this.#start());
    const answer = await new Promise<Answer>((resolve) => {
      this.#answer = resolve;
      child.send(operation, () => {});
    });
    this.#answer = undefined;
    this.isWarm = this.#child === child && !child.killed;
    return answer;
  }

  async kill(): Promise<void> {
    const child = this.#child;
    if (!child) return;
    this.isWarm = false;
    child.kill('SIGKILL');
    await once(child, 'close');
  }

  async #start(): Promise<ChildProcess> {
    const child = fork(new URL('worker.mjs', import.meta.url), [this.url], { execArgv: [] });
    this.#child = child;
    // 'close' follows the last message, so an acknowledgement sent just before the kill still counts.
    const closed = once(child, 'close').then(([code, signal]) => {
      if (!child.killed) this.faults.push(`A worker ended by itself (${signal ?? code})`);
      this.#child = undefined;
      this.#answer?.({ killed: true });
    });
    await Promise.race([
      once(child, 'message'),
      closed.then(() => Promise.reject(new Error('A worker did not start'))),
    ]);
    child.on('message', (answer: Answer) => {
      if (answer.fault) this.faults.push(answer.fault);
      this.#answer?.(answer);
    });
    return child;
  }
}
