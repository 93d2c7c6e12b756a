import { fromBase64, toBase64 } from './base64.js';
import { invalid } from './errors.js';
import { LIMITS, tooLarge } from './limits.js';
import { PIECE, parsing } from './long-json.js';
import type { Steps } from './pace.js';

type Key = string | number;

/** A value that JSON cannot hold, such as bytes or a date: its path, its type, and its content as text. */
export type Extra = [path: Key[], type: string, data: string];

/** `split` and `unsplit` also run in browsers, where a `Buffer` comes back as a `Uint8Array`. */
const hasBuffer = typeof Buffer === 'function';

const revivers: Record<string, (data: string) => unknown> = {
  Buffer: (data) => (hasBuffer ? Buffer.from(data, 'base64') : fromBase64(data)),
  Uint8Array: fromBase64,
  ArrayBuffer: (data) => fromBase64(data).buffer,
  URL: (data) => new URL(data),
  Date: (data) => new Date(Number(data)),
  bigint: BigInt,
  number: Number,
  undefined: () => undefined,
};

function extraOf(value: unknown): [type: string, data: string] | undefined {
  if (typeof value === 'bigint') return ['bigint', String(value)];
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : ['number', String(value)];
  if (value === undefined) return ['undefined', ''];
  if (value instanceof Uint8Array) {
    return [hasBuffer && Buffer.isBuffer(value) ? 'Buffer' : 'Uint8Array', toBase64(value)];
  }
  if (value instanceof ArrayBuffer) return ['ArrayBuffer', toBase64(new Uint8Array(value))];
  if (value instanceof URL) return ['URL', value.href];
  if (value instanceof Date) return ['Date', String(value.getTime())];
  return undefined;
}

/** Separates plain JSON from what JSON cannot hold. The extras are listed by path, so no content can imitate one. */
export function split(
  root: unknown,
  path: string,
  nesting: number = LIMITS.nesting,
): { json: unknown; extras: Extra[] } {
  const extras: Extra[] = [];
  const keys: Key[] = [];
  const ancestors: unknown[] = [];
  const here = (): string => path + keys.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`)).join('');

  function child(key: Key, value: unknown): unknown {
    keys.push(key);
    const json = visit(value);
    keys.pop();
    return json;
  }

  function visit(value: unknown): unknown {
    if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
    const extra = extraOf(value);
    if (extra) extras.push([[...keys], ...extra]);
    if (extra || typeof value === 'number') return extra ? null : value;

    const type = Object.prototype.toString.call(value).slice(8, -1);
    if (type !== 'Object' && type !== 'Array') throw invalid(here(), `is a ${type}, which cannot be stored`);
    if (ancestors.includes(value)) throw invalid(here(), 'contains itself');
    if (ancestors.length >= nesting) throw tooLarge(path, LIMITS.nesting + 1, LIMITS.nesting, 'or more levels');
    ancestors.push(value);
    const { toJSON } = value as { toJSON?: unknown };
    let json: unknown;
    if (typeof toJSON === 'function') json = visit(toJSON.call(value));
    else if (Array.isArray(value)) json = Array.from(value, (item, index) => child(index, item));
    else {
      const fields = Object.entries(value as object).filter(([, field]) => field !== undefined);
      json = Object.fromEntries(fields.map(([key, field]) => [key, child(key, field)]));
    }
    ancestors.pop();
    return json;
  }

  return { json: visit(root), extras };
}

/** Whether `JSON.stringify` loses nothing of a value. It allocates nothing, where `split` makes a copy. */
export function isPlainJson(value: unknown, nesting: number = LIMITS.nesting): boolean {
  if (typeof value !== 'object')
    return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
  if (value === null) return true;
  if (nesting === 0 || 'toJSON' in value) return false;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) if (!isPlainJson(value[index], nesting - 1)) return false;
    return true;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const key in value) {
    const field = (value as Record<string, unknown>)[key];
    if (field !== undefined && !isPlainJson(field, nesting - 1)) return false;
  }
  return true;
}

/** Undoes `split`, in place. */
export function unsplit(json: unknown, extras: readonly Extra[]): unknown {
  const root = { json };
  for (const [path, type, data] of extras) {
    const revive = Object.hasOwn(revivers, type) ? revivers[type] : undefined;
    let holder: unknown = { root };
    let key: Key = 'root';
    for (const next of ['json', ...path]) {
      holder = (holder as Record<Key, unknown>)[key];
      key = next;
      if (typeof holder !== 'object' || !holder || !Object.hasOwn(holder, key))
        throw invalid('extras', 'miss their place');
    }
    // `split` leaves a null in the place of each extra. A path to anything else, such as an array's `length`, is forged.
    if ((holder as Record<Key, unknown>)[key] !== null) throw invalid('extras', 'miss their place');
    if (!revive) throw invalid('extras', 'hold an unknown type');
    Object.defineProperty(holder, key, { value: revive(data) });
  }
  return root.json;
}

/** The stored form of a caller's value: its JSON, or `~[json, extras]` if it holds what JSON cannot. */
export function encode(value: unknown, path: string): string {
  const { json, extras } = isPlainJson(value) ? { json: value, extras: [] } : split(value, path);
  const text = extras.length === 0 ? JSON.stringify(json) : `~${JSON.stringify([json, extras])}`;
  // UTF-8 takes at most three bytes for one UTF-16 unit, so most values need no measuring.
  const bytes = text.length * 3 > LIMITS.value ? Buffer.byteLength(text) : 0;
  if (bytes > LIMITS.value) throw tooLarge(path, bytes, LIMITS.value, 'bytes');
  return text;
}

export function decode<T = unknown>(text: string): T {
  if (text[0] !== '~') return JSON.parse(text);
  const [json, extras] = JSON.parse(text.slice(1)) as [unknown, Extra[]];
  return unsplit(json, extras) as T;
}

/** `decode` in steps, for a value that may be large. */
export function* decoding<T = unknown>(text: string): Steps<T> {
  if (text.length <= PIECE) return decode<T>(text);
  if (text[0] !== '~') return (yield* parsing(text)) as T;
  const [json, extras] = (yield* parsing(text.slice(1))) as [unknown, Extra[]];
  return unsplit(json, extras) as T;
}

/** Encodes a text as ASCII-only JSON, which V8 decodes several times as fast. For long texts that are read often. */
export function quote(text: string): string {
  return JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** For a column where null means that the caller gave nothing. */
export function encodeOptional(value: unknown, path: string): string | null {
  return value === undefined ? null : encode(value, path);
}
