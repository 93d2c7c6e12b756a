import type { ExportRecord } from '../../../api/archive.js';
import { anything, arrayOf, boolean, type Check, expected, integer, options, string } from '../../../base/check.js';
import { decoding, type Extra, encode, isPlainJson, split, unsplit } from '../../../base/codec.js';
import { invalid, messageOf } from '../../../base/errors.js';
import { atOnce, type Steps } from '../../../base/pace.js';
import type { Value } from '../../../storage/db/query.js';

export type Row = Record<string, Value>;

/** How one column appears in a record. */
export interface Field {
  column: string;
  /** The stored value for which the field is left out. Without one, the field is required. */
  absent?: Value | undefined;
  /** Without it, the column holds a value as the codec encodes it. */
  show?(stored: Value): unknown;
  store: Check<Value>;
}

/** One type of record, described once for both directions. */
export interface Shape {
  type: string;
  table: string;
  fields: Record<string, Field>;
}

export const time = integer(-8.64e15, 8.64e15);

export function plain(column: string, store: Check<Value>, absent?: Value): Field {
  return { column, absent, show: (stored) => stored, store };
}

export function flag(column: string): Field {
  return { column, absent: 0, show: () => true, store: (value, path) => Number(boolean(value, path)) };
}

/** A column that holds a value as the codec encodes it. */
export function coded(column: string, check: Check<unknown> = anything, absent?: null): Field {
  return { column, absent, store: (v, path) => encode(check(v, path), path) };
}

/** An object with all the `required` fields, any of the `optional` ones, and no others. */
export function object(required: Record<string, Check<unknown>>, optional = {}): Check<Record<string, unknown>> {
  const check = options<Record<string, Check<unknown>>>({ ...required, ...optional });
  return (value, path) => {
    const checked = check(value, path);
    const missing = Object.keys(required).find((name) => checked[name] === undefined);
    if (missing) throw invalid(`${path}.${missing}`, 'is missing');
    return checked;
  };
}

/** The value of a field whose column holds `stored`. */
export function* showing({ show }: Field, stored: Value): Steps<unknown> {
  return show ? show(stored) : yield* decoding(String(stored));
}

export function toRecord(shape: Shape, row: Row, session?: string): ExportRecord {
  return atOnce(makingRecord(shape, row, session));
}

export function* makingRecord({ type, fields }: Shape, row: Row, session?: string): Steps<ExportRecord> {
  const record: Record<string, unknown> = session === undefined ? {} : { session };
  const extras: Extra[] = [];
  for (const [name, field] of Object.entries(fields)) {
    const stored = row[field.column] ?? null;
    if (stored === field.absent) continue;
    const value = yield* showing(field, stored);
    // `split` copies, which takes seconds for millions of small objects.
    const parts = isPlainJson(value) ? { json: value, extras: [] } : split(value, name);
    record[name] = parts.json;
    for (const [path, ...rest] of parts.extras) extras.push([[name, ...path], ...rest]);
  }
  return { type, ...record, ...(extras.length > 0 && { extras }) };
}

const extra: Check<Extra> = (value, path) => {
  const [keys, type, data] = arrayOf(anything, 3)(value, path);
  const place = arrayOf((key, at) => (typeof key === 'number' ? key : string(key, at)))(keys, `${path}[0]`);
  if (place.length === 0) throw expected(`${path}[0]`, 'the path of a field', keys);
  return [place, string(type, `${path}[1]`), string(data, `${path}[2]`)];
};

function withExtras(fields: object, given: unknown, path: string): unknown {
  const extras = arrayOf(extra, Number.MAX_SAFE_INTEGER)(given, path);
  try {
    // On a copy: the caller may restore the same records again.
    return unsplit(structuredClone(fields), extras);
  } catch (error) {
    throw invalid(path, `cannot be read: ${messageOf(error)}`);
  }
}

/** Checks a record's fields, other than `type` and `session`, and returns their columns. */
export function toRow({ fields }: Shape, { extras, ...given }: Record<string, unknown>, path: string): Row {
  const checks = Object.fromEntries(Object.entries(fields).map(([name, { store }]) => [name, store]));
  const stored = options(checks)(extras === undefined ? given : withExtras(given, extras, `${path}.extras`), path);
  const row: Row = {};
  for (const [name, { column, absent }] of Object.entries(fields)) {
    const value = stored[name] === undefined ? absent : stored[name];
    if (value === undefined) throw invalid(`${path}.${name}`, 'is missing');
    row[column] = value;
  }
  return row;
}
