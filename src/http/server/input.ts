import { z } from 'zod';
import { describe, expected, isRecord } from '../../base/check.js';
import { invalid } from '../../base/errors.js';
import { LIMITS, tooLarge } from '../../base/limits.js';
import type { Route } from './route.js';

/** Errors call these arguments, not options. Their schemas are optional only because a write takes one or the other. */
const ARGUMENTS = ['messages', 'entries'];

const NOUNS: Record<string, string> = {
  object: 'an object',
  array: 'an array',
  string: 'a string',
  boolean: 'true or false',
};

/** Completes "must be …" for a schema that has no `error` text of its own. */
function wanted(issue: z.core.$ZodRawIssue): string {
  if (issue.code === 'invalid_value') return `one of ${issue.values.map(describe).join(', ')}`;
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
    return Object.keys(issue.inst.shape).join(', ') || 'none';
  }
  return (issue.code === 'invalid_type' && NOUNS[issue.expected]) || 'of another form';
}

/** Names a place as the library does, where a required field is an argument and any other is an option. */
function placeOf(schema: z.ZodObject, [first, ...rest]: PropertyKey[]): string {
  if (first === undefined) return 'options';
  const field = String(first);
  const isOption = schema.shape[field] instanceof z.ZodOptional && !ARGUMENTS.includes(field);
  const steps = rest.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`));
  return `${isOption ? 'options.' : ''}${field}${steps.join('')}`;
}

/**
 * As much of `value` as zod needs to find its first fault. Given all of it, zod would describe every bad item of an
 * array, every unknown field, and every byte of a binary that stands where an object should, which can take all the
 * memory there is.
 */
function bounded(schema: z.core.$ZodType, value: unknown): unknown {
  if (schema instanceof z.ZodOptional) return bounded(schema.unwrap(), value);
  if (schema instanceof z.ZodUnion) return schema.options.reduce((rest, option) => bounded(option, rest), value);
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    const first = value
      .slice(0, LIMITS.batch)
      .findIndex((item) => !z.safeParse(schema.element, bounded(schema.element, item)).success);
    return value.slice(0, first + 1).map((item) => bounded(schema.element, item));
  }
  if (!(schema instanceof z.ZodObject) || !isRecord(value)) return value;
  if (ArrayBuffer.isView(value)) return 'bytes';
  const known = Object.entries(schema.shape).filter(([name]) => Object.hasOwn(value, name));
  const isStrict = schema.def.catchall instanceof z.ZodNever;
  const unknown = isStrict ? Object.keys(value).find((name) => !Object.hasOwn(schema.shape, name)) : undefined;
  return Object.fromEntries([
    ...known.map(([name, field]) => [name, bounded(field, value[name])]),
    ...(unknown === undefined ? [] : [[unknown, value[unknown]]]),
  ]);
}

const unbounded = new WeakSet<object>();

/** Marks a list that may be longer than a batch. Its later items are left to the library to validate. */
export function ofAnyLength<List extends z.ZodArray>(list: List): List {
  unbounded.add(list);
  return list;
}

/** Lists are counted before any of their items is looked at. */
export function assertCounts(schema: z.ZodObject, value: unknown): void {
  if (!isRecord(value)) return;
  for (const [name, field] of Object.entries(schema.shape)) {
    const [list, items] = [field instanceof z.ZodOptional ? field.unwrap() : field, value[name]];
    if (!(list instanceof z.ZodArray) || !Array.isArray(items) || unbounded.has(list)) continue;
    if (items.length > LIMITS.batch) throw tooLarge(placeOf(schema, [name]), items.length, LIMITS.batch, 'items');
  }
}

/** Returns `value` itself, since zod's copy would drop a key named `__proto__`. */
export function validate(schema: z.ZodObject, value: unknown): Record<string, unknown> {
  assertCounts(schema, value);
  const [issue] = schema.safeParse(bounded(schema, value), { error: wanted, reportInput: true }).error?.issues ?? [];
  if (!issue) return value as Record<string, unknown>;
  if (issue.code === 'unrecognized_keys') {
    throw invalid(placeOf(schema, issue.path), `has no field ${describe(issue.keys[0])}; it takes ${issue.message}`);
  }
  throw expected(issue.path.length === 0 ? 'the body' : placeOf(schema, issue.path), issue.message, issue.input);
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The operation's `text` parameters are taken as they are. Others are JSON, where a bare word stands for a string. */
export function readQuery(route: Route, parameters: URLSearchParams): Record<string, unknown> {
  const fields = new Map<string, unknown>();
  for (const [name, text] of parameters) {
    if (fields.has(name)) throw invalid('the query', `has ${describe(name)} more than once`);
    fields.set(name, route.text?.includes(name) ? text : jsonOrText(text));
  }
  return validate(route.query, Object.fromEntries(fields));
}
