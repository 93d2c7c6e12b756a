import { isFields } from './fields.js';
import { mapArguments } from './json.js';

const ESCAPED_SURROGATE = /\\ud[89a-f]/i;

/** The value with U+FFFD for each lone surrogate, which providers refuse. Nearly always there is none, and no copy. */
export function wellFormed<T>(value: T): T {
  return repair(value) as T;
}

function isSuspect(value: unknown, key?: string): boolean {
  if (typeof value === 'string') return !value.isWellFormed() || (key === 'arguments' && ESCAPED_SURROGATE.test(value));
  if (Array.isArray(value)) return value.some((item) => isSuspect(item));
  if (!isFields(value)) return false;
  for (const name in value) if (!name.isWellFormed() || isSuspect(value[name], name)) return true;
  return false;
}

function repair(value: unknown, key?: string): unknown {
  if (!isSuspect(value, key)) return value;
  if (typeof value === 'string') {
    const text = value.toWellFormed();
    return key === 'arguments' ? mapArguments(text, (inner) => inner.toWellFormed()) : text;
  }
  if (Array.isArray(value)) return value.map(wellFormed);
  if (!isFields(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name.toWellFormed(), repair(field, name)]));
}
