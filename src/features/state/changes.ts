import { arrayOf, type Check, integer, options, record, text } from '../../base/check.js';
import { decode, encode } from '../../base/codec.js';
import { invalid, TurnkeepError } from '../../base/errors.js';
import { LIMITS, tooLarge } from '../../base/limits.js';

/** Maps each encoded key to its encoded value, or to null to unset it. */
export type StateChanges = Map<string, string | null>;

export interface StateRow {
  key: string;
  value: string;
}

/** A key is part of index entries, which PostgreSQL keeps under 2,700 bytes. */
const MAX_KEY_BYTES = 2000;

const stateKey: Check<string> = (value, path) => {
  const key = JSON.stringify(text(LIMITS.id)(value, path));
  if (Buffer.byteLength(key) > MAX_KEY_BYTES) throw tooLarge(path, Buffer.byteLength(key), MAX_KEY_BYTES, 'bytes');
  return key;
};

/** A key whose value is `undefined` is unset. */
export const stateChanges: Check<StateChanges> = (value, path) => {
  const values = record(value, path);
  const keys = Object.keys(values);
  if (keys.length > LIMITS.batch) throw tooLarge(path, keys.length, LIMITS.batch, 'keys');
  return new Map(
    keys.map((key) => [
      stateKey(key, `a key of ${path}`),
      values[key] === undefined ? null : encode(values[key], `${path}.${key}`),
    ]),
  );
};

const setOptions = options({ unset: arrayOf(stateKey), expectedVersion: integer() });

/** The arguments of `State.set`. */
export function checkSet(values: unknown, given: unknown): { changes: StateChanges; expectedVersion?: number } {
  const changes = stateChanges(values, 'changes');
  const { unset = [], expectedVersion } = setOptions(given, 'options');
  for (const key of unset) {
    if (changes.get(key)) throw invalid('options.unset', `names ${key}, which is also being set`);
    changes.set(key, null);
  }
  return { changes, expectedVersion };
}

export function assertVersion(actual: number, expected: number | undefined): void {
  if (expected === undefined || expected === actual) return;
  throw new TurnkeepError('CONFLICT', `The state is at version ${actual}, not ${expected}`, { expected, actual });
}

export function keysOf(changes: StateChanges): string[] {
  return [...changes.keys()].map((key) => JSON.parse(key));
}

/** If several rows have the same key, the last one wins. */
export function valuesOf(rows: StateRow[]): Record<string, unknown> {
  return Object.fromEntries(rows.map(({ key, value }) => [JSON.parse(key), decode(value)]));
}
