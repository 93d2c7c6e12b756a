import type { Page } from '../../api/common.js';
import type { Collision } from '../../api/identity.js';
import { type Check, options, string } from '../../base/check.js';
import { decode } from '../../base/codec.js';
import { invalid } from '../../base/errors.js';
import { DEFAULT_PAGE, pageLimit } from '../../base/page.js';
import { all, nothing, only, type Query, raw, type Sql, sql } from '../../storage/db/query.js';
import type { UserRef } from '../../storage/runtime.js';
import { findUser, inGroup, precedence } from '../../storage/users.js';

/**
 * The parts of the list, in order, each sorted by an indexed column. A memory without a key is listed only if it is
 * masked, which it is once the memory with the same text that hid it has been forgotten. The plus keeps the
 * planner from the index on `current`.
 */
const PARTS = [
  { kind: 'memory', table: 'memories', content: 'text', sortedBy: 'hash', has: 'h.key is null and +h.current = 1' },
  { kind: 'memory', table: 'memories', content: 'text', sortedBy: 'key', has: '+h.current = 1' },
  { kind: 'state', table: 'user_state', content: 'value', sortedBy: 'key', has: 'true' },
] as const;

type Part = (typeof PARTS)[number];

/** A page begins `skip` rows after the first row that has this sort key, in this one of the `PARTS`. */
interface Place {
  part: number;
  key: string;
  skip: number;
}

const START: Place = { part: 0, key: '', skip: 0 };

const cursorOf = ({ skip, part, key }: Place): string => `${skip}.${part}.${Buffer.from(key).toString('base64url')}`;

/** A plain number is an offset from the first release. */
const place: Check<Place> = (value, path) => {
  const [, skip, part = '0', encoded = ''] = /^(-?\d{1,16})(?:\.([012])\.([\w-]*))?$/.exec(string(value, path)) ?? [];
  const key = Buffer.from(encoded, 'base64url').toString();
  if (skip === undefined || key.includes('\0')) throw invalid(path, 'is not a cursor of this list');
  return { part: Number(part), key, skip: Math.max(0, Number(skip)) };
};

export const collisionsOptions = options({ cursor: place, limit: pageLimit });

interface CollisionRow {
  part: number;
  sort_key: string;
  key: string;
  content: string;
  name: string;
}

const toCollision = ({ part, key, content, name }: CollisionRow): Collision =>
  PARTS[part]?.kind === 'state'
    ? { kind: 'state', key: decode<string>(key), value: decode(content), from: name }
    : { kind: 'memory', key, text: decode<string>(content), from: name };

/** A condition: the row `w` of another member has the same key as the row `h`, and takes precedence. */
function isHiddenBy(root: number): Sql {
  return sql`w.owner ${inGroup(root)} and w.key = h.key
    and ${precedence(root, sql`w.owner`)} > ${precedence(root, sql`h.owner`)}`;
}

/**
 * No index holds a whole group's rows in order, so a page sorts one range of keys at a time. Returns the end of the range
 * that begins at `from`: no merged user has many more than `length` rows in it. Null means that it is the last.
 */
function* endOfRange(root: number, part: Part, from: string, length: number): Query<string | null> {
  const [table, column] = [raw(part.table), raw(part.sortedBy)];
  const { key } = yield* only<{ key: string | null }>`
    select min((
      select ${column} from ${table} where owner = u.id and ${column} > ${from} order by 1 limit 1 offset ${length})) as key
    from users u where u.merged_into = ${root}`;
  return key;
}

function rowsIn(root: number, part: Part, from: string, end: string | null, limit: number) {
  const [table, column] = [raw(part.table), raw(`h.${part.sortedBy}`)];
  const isCurrent = part.kind === 'memory' ? sql`and w.current = 1` : nothing;
  return all<Omit<CollisionRow, 'part'>>`
    select ${column} as sort_key, coalesce(h.key, '') as key, h.${raw(part.content)} as content, u.name as name
    from users u join ${table} h on h.owner = u.id
    where u.merged_into = ${root} and ${raw(part.has)}
      and ${column} >= ${from} ${end === null ? nothing : sql`and ${column} < ${end}`}
      and (h.masked_by is not null or exists (select 1 from ${table} w where ${isHiddenBy(root)} ${isCurrent}))
    order by ${column}, u.name limit ${limit}`;
}

/** The rows that `start` skips, without their content, and then a page and one more row. */
function* rowsFrom(root: number, start: Place, limit: number): Query<CollisionRow[]> {
  const rows: CollisionRow[] = [];
  const count = start.skip + limit + 1;
  for (const [index, part] of PARTS.entries()) {
    let from: string | null = index === start.part ? start.key : '';
    while (index >= start.part && from !== null && rows.length < count) {
      const end: string | null = yield* endOfRange(root, part, from, Math.max(limit, DEFAULT_PAGE));
      for (const row of yield* rowsIn(root, part, from, end, count - rows.length)) {
        rows.push({ ...row, part: index, content: rows.length < start.skip ? '' : row.content });
      }
      from = end;
    }
  }
  return rows;
}

export function* listCollisions(ref: UserRef, given: ReturnType<typeof collisionsOptions>): Query<Page<Collision>> {
  const { cursor: start = START, limit = DEFAULT_PAGE } = given;
  const user = yield* findUser(ref);
  if (!user) return { items: [] };
  const rows = yield* rowsFrom(user.root, start, limit);
  const end = start.skip + limit;
  const items = rows.slice(start.skip, end).map(toCollision);
  const next = rows[end];
  if (!next) return { items };
  const first = rows.findIndex((row) => row.part === next.part && row.sort_key === next.sort_key);
  return { items, next: cursorOf({ part: next.part, key: next.sort_key, skip: end - first }) };
}
