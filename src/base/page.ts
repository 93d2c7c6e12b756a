import { type Check, integer, options, string } from './check.js';
import { invalid } from './errors.js';
import { LIMITS } from './limits.js';

export interface Page<T> {
  items: T[];
  /** Pass it as `cursor` to get the next page. Absent on the last one. */
  next?: string;
}

export const DEFAULT_PAGE = 100;

/** A cursor is the sort key of the last item shown: a few whole numbers, as many as one of `lengths`. */
export function cursor(...lengths: number[]): Check<number[]> {
  return (value, path) => {
    const parts = string(value, path).split('_');
    if (lengths.includes(parts.length) && parts.every((part) => /^-?\d{1,16}$/.test(part))) return parts.map(Number);
    throw invalid(path, 'is not a cursor of this list');
  };
}

export const pageLimit = integer(1, LIMITS.page);

/** An option that only the server sets, because it sends a page in parts: the page may be shorter than its `limit`. */
export const IN_PARTS = Symbol('in parts');

/** `options` for a list whose items may be large. */
export function longListOptions<Shape extends Record<string, Check<unknown>>>(shape: Shape) {
  const check = options(shape);
  return (value: unknown, path: string) => ({ ...check(value, path), inParts: IN_PARTS in Object(value) });
}

/** The options of a list that is sorted by one number. */
export const pageOptions = options({ cursor: cursor(1), limit: pageLimit });

/** Makes a page from a query that asked for `limit + 1` rows. */
export function pageOf<Row, Item>(
  rows: Row[],
  limit: number,
  item: (row: Row) => Item,
  key: (row: Row) => number[],
): Page<Item> {
  const items = rows.slice(0, limit).map(item);
  const last = rows[limit - 1];
  return rows.length > limit && last ? { items, next: key(last).join('_') } : { items };
}
