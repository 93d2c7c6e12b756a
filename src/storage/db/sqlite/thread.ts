import { once } from 'node:events';
import { clearTimeout, setTimeout } from 'node:timers';
import { Worker } from 'node:worker_threads';
import { takeTurns } from '../../../base/pace.js';
import { type Compiled, command } from '../compile.js';
import { type Answer, Pipeline } from '../pipeline.js';
import type { Query } from '../query.js';
import { fault } from './faults.js';
import { bindable, sqliteLibrary } from './library.js';
import { whenUnlocked } from './locks.js';
import { THREAD_SETTINGS } from './settings.js';
import { assertReads } from './statements.js';

/** A thread that has had no work for this many milliseconds ends, and frees its memory. */
const IDLE_TIMEOUT = 10_000;

/** What the thread runs. It is text because a file of its own would be lost in a bundle. */
const PROGRAM = `
  const { parentPort, workerData } = require('node:worker_threads');
  const prepared = new Map();
  let db;
  function answer({ text, values }) {
    db ??= new (require(workerData.driverFile).DatabaseSync)(workerData.path);
    if (prepared.size > 256) prepared.clear();
    if (!prepared.has(text)) prepared.set(text, db.prepare(text));
    const statement = prepared.get(text);
    if (statement.columns().length === 0) return { rows: [], count: statement.run(...values).changes };
    const rows = statement.all(...values);
    return { rows, count: rows.length };
  }
  parentPort.on('message', (statements) => {
    if (statements === 'close') return db?.close(), parentPort.close();
    try {
      parentPort.postMessage({ answers: statements.map(answer) });
    } catch ({ message, errcode, sqliteExtendedCode }) {
      parentPort.postMessage({ error: { message, errcode, sqliteExtendedCode } });
    }
  });`;

type Reply = { answers: Answer[] } | { error: { message: string } };

/**
 * A connection on a thread of its own, for work that would hold the event loop. Queries still run in this thread, and
 * only their statements are sent over. Calls take turns. The thread starts when it is needed.
 */
export class Thread {
  #worker?: Worker;
  #last: Promise<unknown> = Promise.resolve();
  #idle?: NodeJS.Timeout;

  constructor(
    private readonly path: string,
    private readonly lockTimeout: number,
  ) {}

  transaction<T>(access: 'read' | 'write', work: () => Query<T>): Promise<T> {
    return this.#inTurn(async () => {
      const send = (statements: Compiled[]): Promise<Answer[]> => {
        if (access === 'read') for (const { text } of statements) assertReads(text, this.path);
        return this.#send(statements);
      };
      try {
        await this.#send([command(access === 'read' ? 'begin' : 'begin immediate')]);
        const pipeline = new Pipeline('sqlite', { send }, []);
        const result = await pipeline.run(work());
        await pipeline.flush(command('commit'));
        return result;
      } catch (error) {
        // This fails if SQLite has already rolled back, as it does when the disk is full.
        if (this.#worker) await this.#send([command('rollback')]).catch(() => undefined);
        throw error;
      }
    });
  }

  /** Runs one statement outside any transaction. `check` may throw a busy error, to have it run again. */
  run<Row>(text: string, check?: (rows: Row[]) => void): Promise<Row[]> {
    return this.#inTurn(async () => {
      const rows = (await this.#send([command(text)]))[0]?.rows as Row[];
      check?.(rows);
      return rows;
    });
  }

  close(): Promise<void> {
    clearTimeout(this.#idle);
    const closed = this.#last.then(() => this.#stop());
    this.#last = closed;
    return closed;
  }

  #inTurn<T>(call: () => Promise<T>): Promise<T> {
    const result = this.#last.then(() =>
      whenUnlocked(async () => {
        if (!this.#worker) await this.#start();
        return call();
      }, this.lockTimeout),
    );
    const last = result
      .catch(() => undefined)
      .then(() => {
        if (this.#last === last) this.#idle = setTimeout(() => void this.close(), IDLE_TIMEOUT).unref();
      });
    clearTimeout(this.#idle);
    this.#last = last;
    return result;
  }

  async #start(): Promise<void> {
    const workerData = { driverFile: sqliteLibrary().id, path: this.path };
    // The process's own flags, such as loaders and `--input-type`, are not meant for this program.
    this.#worker = new Worker(PROGRAM, { eval: true, execArgv: [], env: {}, workerData });
    try {
      await this.#send(THREAD_SETTINGS.map((setting) => command(`pragma ${setting}`)));
    } catch (error) {
      await this.#stop();
      throw error;
    }
  }

  async #stop(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    if (!worker) return;
    worker.ref();
    worker.postMessage('close');
    await once(worker, 'exit').catch(() => undefined);
  }

  async #send(statements: Compiled[]): Promise<Answer[]> {
    const worker = this.#worker as Worker;
    let reply: Reply;
    // Only a thread that is working keeps the process alive.
    worker.ref();
    try {
      worker.postMessage(statements.map(({ text, values }) => ({ text, values: values.map(bindable) })));
      [reply] = (await once(worker, 'message')) as [Reply];
    } catch (error) {
      // The thread has died, which rolled its transaction back.
      this.#worker = undefined;
      throw fault(error, this.path);
    } finally {
      worker.unref();
    }
    if ('error' in reply) throw fault(Object.assign(new Error(), reply.error), this.path);
    // Node hands over up to a thousand messages in one turn of the event loop, if the thread answers fast enough.
    await takeTurns();
    return reply.answers;
  }
}
