import { beginSlice } from '../../base/pace.js';
import { type Compiled, compile, weightOf } from './compile.js';
import type { Dialect, Query } from './query.js';
import type { Row } from './row-maker.js';

export interface Answer {
  rows: Row[];
  count: number;
}

/** The most that is held back for one round trip. These also bound how long a query runs without yielding. */
const BATCH_STATEMENTS = 200;
const BATCH_BYTES = 1024 * 1024;

/**
 * Runs one transaction on a connection that answers later: PostgreSQL, or SQLite on another thread. Statements are held
 * back until an answer is needed, then sent together.
 */
export class Pipeline {
  /** The answers to the first round trip, which begin with those to the preamble. */
  opened?: Answer[];
  #held: Compiled[];
  #bytes = 0;

  constructor(
    private readonly dialect: Dialect,
    private readonly connection: { send(statements: Compiled[]): Promise<Answer[]> },
    preamble: Compiled[],
  ) {
    this.#held = [...preamble];
  }

  async run<T>(query: Query<T>): Promise<T> {
    let step = query.next();
    while (!step.done) {
      const requests = Array.isArray(step.value) ? step.value : [step.value];
      const first = this.#held.length;
      for (const { statement } of requests) {
        const compiled = compile(statement, this.dialect);
        this.#held.push(compiled);
        this.#bytes += weightOf(compiled);
      }
      const isFull = this.#held.length >= BATCH_STATEMENTS || this.#bytes >= BATCH_BYTES;
      const sent = isFull || requests.some(({ want }) => want !== 'nothing') ? await this.flush() : [];
      const answers = requests.map(({ want }, index) => sent[first + index]?.[want === 'rows' ? 'rows' : 'count']);
      step = query.next(Array.isArray(step.value) ? answers : answers[0]);
    }
    return step.value;
  }

  async flush(...last: Compiled[]): Promise<Answer[]> {
    const statements = [...this.#held, ...last];
    this.#held = [];
    this.#bytes = 0;
    if (statements.length === 0) return [];
    const answers = await this.connection.send(statements);
    this.opened ??= answers;
    // Decoding the rows counts towards the slice of the caller's next `pace()`.
    beginSlice();
    return answers;
  }
}
