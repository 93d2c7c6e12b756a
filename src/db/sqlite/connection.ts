import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'better-sqlite3';
import { TurnkeepError } from '../../errors.js';
import { compile } from '../compile.js';
import type { Query, Request, Value } from '../query.js';
import { StatementCache } from '../statement-cache.js';
import { fault, missingBinding, named } from './faults.js';

interface Prepared {
  statement: Sqlite.Statement;
  columns: string[];
}

/** One synchronous connection. It never waits for a lock: it fails at once, and `isBusy` tells. */
export class Connection {
  readonly #db: Sqlite.Database;
  readonly #statements = new StatementCache<Prepared>();

  constructor(readonly path: string) {
    if (!existsSync(dirname(path))) {
      throw new TurnkeepError('UNAVAILABLE', `${named(path)} cannot be opened: its folder does not exist`);
    }
    try {
      this.#db = new Sqlite(path, { timeout: 0 });
    } catch (error) {
      throw missingBinding(error) ?? fault(error, path);
    }
  }

  get inTransaction(): boolean {
    return this.#db.inTransaction;
  }

  /** Runs `body` between `begin` and a commit. */
  transaction<T>(begin: 'begin' | 'begin immediate', body: () => T): T {
    this.command(begin);
    try {
      const result = body();
      this.command('commit');
      return result;
    } catch (error) {
      // SQLite has already rolled back after some faults, such as a full disk.
      if (this.inTransaction) this.command('rollback');
      throw error;
    }
  }

  /** Runs a query to its end. As on PostgreSQL, a statement that fails ends the query, which cannot catch it. */
  run<T>(query: Query<T>, access: 'read' | 'write'): T {
    let step = query.next();
    const answer = (request: Request): unknown => this.#answer(request, access);
    while (!step.done) step = query.next(Array.isArray(step.value) ? step.value.map(answer) : answer(step.value));
    return step.value;
  }

  command(text: string): void {
    try {
      this.#prepare(text).statement.run();
    } catch (error) {
      throw fault(error, this.path);
    }
  }

  pragma<Row>(text: string): Row[] {
    try {
      return this.#db.pragma(text) as Row[];
    } catch (error) {
      throw fault(error, this.path);
    }
  }

  close(): void {
    this.#db.close();
  }

  #answer({ statement, want }: Request, access: 'read' | 'write'): unknown {
    const { text, values } = compile(statement, 'sqlite');
    try {
      const prepared = this.#prepare(text);
      if (access === 'read' && !prepared.statement.readonly) throw new Error('a read cannot write');
      const bound = values.map(bindable);
      if (want === 'rows' && prepared.statement.reader) return rowsOf(prepared, bound);
      const { changes } = prepared.statement.run(bound);
      return want === 'rows' ? [] : changes;
    } catch (error) {
      throw fault(error, this.path);
    }
  }

  #prepare(text: string): Prepared {
    let prepared = this.#statements.get(text);
    if (!prepared) {
      const statement = this.#db.prepare(text);
      prepared = { statement: statement.reader ? statement.raw() : statement, columns: [] };
      this.#statements.add(text, prepared);
    }
    return prepared;
  }
}

/** The driver makes arrays much faster than objects, and JavaScript makes objects faster than the driver. */
function rowsOf(prepared: Prepared, bound: unknown[]): Record<string, unknown>[] {
  const rows = prepared.statement.all(bound) as Value[][];
  // The names are read on first use, and again if another process has migrated the table since.
  if (rows[0] && rows[0].length !== prepared.columns.length) {
    prepared.columns = prepared.statement.columns().map(({ name }) => name);
  }
  const { columns } = prepared;
  return rows.map((values) => {
    const row: Record<string, unknown> = {};
    for (let index = 0; index < columns.length; index++) row[columns[index] as string] = values[index];
    return row;
  });
}

/** better-sqlite3 binds every number as a double, which would make `7 / 2` differ from PostgreSQL's. */
function bindable(value: Value): Value | bigint {
  return Number.isSafeInteger(value) ? BigInt(value as number) : value;
}
