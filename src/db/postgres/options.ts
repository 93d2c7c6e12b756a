import type { ConnectionOptions } from 'node:tls';
import { invalid } from '../../errors.js';
import { boolean, type Check, expected, integer, isRecord, options, string } from '../../values/check.js';

/** A `Pool` of the `pg` package. */
export interface PostgresPool {
  connect(): Promise<unknown>;
  readonly options: object;
}

/** Each of these takes precedence over the URL's parameter of the same meaning. */
export interface PostgresOptions {
  /** The schema that holds the tables, created if need be. Default: `turnkeep`. */
  schema?: string;
  /** The most connections that run transactions at once. Default: 10. */
  poolSize?: number;
  /** Whether to use TLS, or the options of Node's `tls.connect`. */
  ssl?: boolean | ConnectionOptions;
  /** Your own pool, in place of the URL's server. Turnkeep leaves its settings alone and never ends it. */
  pool?: PostgresPool;
  /** Set it behind a pooler in transaction mode: no named statements, and polling in place of LISTEN. */
  pooler?: boolean;
  /** How long to wait for the server's answer, in milliseconds. Default: 60,000. */
  timeout?: number;
}

const schema: Check<string> = (value, path) => {
  const name = string(value, path);
  if (/^(?!pg_)[\w-]{1,63}$/.test(name)) return name;
  throw expected(path, 'up to 63 letters, digits, "_" or "-" that do not start with "pg_"', value);
};

const ssl: Check<boolean | ConnectionOptions> = (value, path) => {
  if (typeof value === 'boolean' || isRecord(value)) return value;
  throw invalid(path, 'must be true, false or an object of TLS options');
};

const pool: Check<PostgresPool> = (value, path) => {
  if (!isRecord(value) || typeof value.connect !== 'function' || !isRecord(value.options)) {
    throw invalid(path, 'must be a Pool of the pg package');
  }
  // Such a pool refuses the batches by which Turnkeep does its own pipelining.
  if (value.options.pipeline) throw invalid(path, 'must not have `pipeline` set');
  return value as unknown as PostgresPool;
};

export const fields = {
  schema,
  poolSize: integer(1, 10_000),
  ssl,
  pool,
  pooler: boolean,
  timeout: integer(100, 2 ** 31 - 1),
};

export const postgresOptions: Check<PostgresOptions> = (value, path) => {
  const checked = options(fields)(value, path);
  if (checked.pool && (checked.poolSize !== undefined || checked.ssl !== undefined)) {
    throw invalid(path, 'cannot take poolSize or ssl beside pool; set them on the pool');
  }
  return checked;
};
