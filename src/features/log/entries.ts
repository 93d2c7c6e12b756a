import { setImmediate } from 'node:timers';
import { isDeepStrictEqual } from 'node:util';
import { anything, arrayOf, boolean, id, integer, options, record } from '../../base/check.js';
import { decode, decoding, encodeOptional } from '../../base/codec.js';
import { invalid } from '../../base/errors.js';
import { LIMITS, tooLarge } from '../../base/limits.js';
import { atOnce, paced, type Steps } from '../../base/pace.js';
import type { MessageFormat } from '../../formats/format.js';
import { countingMessage } from '../../formats/text/tokens.js';
import { type Branch, branch, TRUNK } from '../../storage/branch.js';
import { type EventRow, Pin } from '../../storage/events.js';

/** An entry that has been checked and encoded. */
export interface EncodedEntry {
  message: string | null;
  meta: string | null;
  id: string | null;
  author: string | null;
  branch: Branch;
  at: number | undefined;
  pin: boolean;
  isSystem: boolean;
}

export type Measures = Pick<EventRow, 'tokens' | 'signed_tokens' | 'bytes'>;

const MAX_TIME = 8.64e15;
export const entryFields = { author: id, branch, at: integer(-MAX_TIME, MAX_TIME), pin: boolean };
const entryOptions = options({ message: anything, meta: anything, id, ...entryFields });

type Fields = ReturnType<typeof entryOptions>;

function encodeFields(format: MessageFormat, fields: Fields, path: string, messagePath: string): EncodedEntry {
  const { message } = fields;
  // Encoding comes before validation, because it refuses values that are too deep or too large to inspect.
  const encoded = encodeOptional(message, messagePath);
  if (message !== undefined) format.validate(message, messagePath);
  else if (fields.meta === undefined) throw invalid(path, 'must have a message, meta or both');
  else if (fields.pin) throw invalid(`${path}.pin`, 'needs a message to pin');
  return {
    message: encoded,
    meta: encodeOptional(fields.meta, `${path}.meta`),
    id: fields.id ?? null,
    author: fields.author ?? null,
    branch: fields.branch ?? TRUNK,
    at: fields.at,
    pin: fields.pin ?? false,
    isSystem: message !== undefined && format.outline(message).role === 'system',
  };
}

export function encodeEntry(format: MessageFormat, value: unknown, path: string): EncodedEntry {
  return encodeFields(format, entryOptions(record(value, path), path), path, `${path}.message`);
}

export function encodeEntries(format: MessageFormat, entries: unknown): EncodedEntry[] {
  return batch(entries, 'entries', (value, path) => encodeEntry(format, value, path));
}

export function encodeMessages(format: MessageFormat, messages: unknown, fields: Fields): EncodedEntry[] {
  return batch(messages, 'messages', (value, path) =>
    encodeFields(format, { ...fields, message: record(value, path) }, path, path),
  );
}

function batch(
  values: unknown,
  name: string,
  encodeOne: (value: unknown, path: string) => EncodedEntry,
): EncodedEntry[] {
  let bytes = 0;
  return arrayOf((value, path) => {
    const next = encodeOne(value, path);
    bytes += bytesOf(next);
    if (bytes > LIMITS.write) throw tooLarge(name, bytes, LIMITS.write, 'or more bytes');
    return next;
  })(values, name);
}

export function bytesOf({ message, meta }: Pick<EncodedEntry, 'message' | 'meta'>): number {
  return Buffer.byteLength(message ?? '') + Buffer.byteLength(meta ?? '');
}

/** Counts a message's tokens and bytes. The counts are stored with it, so that contexts need not count again. */
export function* measuring(format: MessageFormat, stored: string | null): Steps<Measures> {
  if (stored === null) return { tokens: 0, signed_tokens: 0, bytes: 0 };
  const message = yield* decoding(stored);
  const tokens = yield* countingMessage(format, message);
  const unsigned = format.outline(message).role === 'assistant' ? format.withoutReasoning(message) : message;
  const rest = unsigned === message ? tokens : unsigned === undefined ? 0 : yield* countingMessage(format, unsigned);
  return { tokens, signed_tokens: Math.max(0, tokens - rest), bytes: Buffer.byteLength(stored) };
}

export function measure(format: MessageFormat, stored: string | null): Measures {
  return atOnce(measuring(format, stored));
}

type Measured = (EncodedEntry & Measures)[];

export function* measuringAll(format: MessageFormat, entries: EncodedEntry[]): Steps<Measured> {
  const measured: Measured = [];
  for (const entry of entries) measured.push(Object.assign(yield* measuring(format, entry.message), entry));
  return measured;
}

/** A write of more characters than this is measured before its transaction begins, never under the lock. */
const SHORT_WRITE = 16 * 1024;

/**
 * Gives a function that returns the entries with their measures. A short write is measured while it waits for its lock.
 * For a long one the function comes as a promise, and other callers are served meanwhile.
 */
export function startMeasuring(
  format: MessageFormat,
  entries: EncodedEntry[],
): (() => Measured) | Promise<() => Measured> {
  if (entries.reduce((sum, { message }) => sum + (message?.length ?? 0), 0) > SHORT_WRITE) {
    return paced(measuringAll(format, entries)).then((done) => () => done);
  }
  let done: Measured | undefined;
  const measured = () => (done ??= atOnce(measuringAll(format, entries)));
  setImmediate(() => {
    try {
      measured();
    } catch {
      // The write measures again, and reports the same error to its caller.
    }
  });
  return measured;
}

/** Whether two stored values are equal, whatever the order of their keys. */
export function isSameValue(a: string | null, b: string | null): boolean {
  return a === b || (a !== null && b !== null && a.length === b.length && isDeepStrictEqual(decode(a), decode(b)));
}

/** Whether a context would show `entry` exactly as it shows `row`. */
export function looksSame(entry: EncodedEntry, row: EventRow): boolean {
  const pinned = row.pin === Pin.leading || entry.pin === (row.pin === Pin.byCaller);
  return (
    pinned && entry.branch === row.branch && entry.author === row.author && isSameValue(entry.message, row.message)
  );
}

export function isSameEntry(entry: EncodedEntry, row: EventRow): boolean {
  return looksSame(entry, row) && isSameValue(entry.meta, row.meta) && (entry.at ?? row.at) === row.at;
}
