import type { Page } from '../../api/common.js';
import type { Collision } from '../../api/identity.js';
import { type Check, options, string } from '../../base/check.js';
import { decode } from '../../base/codec.js';
import { invalid } from '../../base/errors.js';
import { DEFAULT_PAGE, pageLimit } from '../../base/page.js';
import { all, nothing, only, type Query, raw, type Sql, sql } from '../../storage/db/query.js';
import type { UserRef } from '../../storage/runtime.js';
import { findUser, inGroup, precedence } from '../../storage/users.js';

/** The parts of the list, in order. A memory without a key is hidden by its text, and is listed once it is masked. */
const PARTS = [
  { kind: 'memory', table: 'memories', content: 'text', isKeyed: false },
  { kind: 'memory', table: 'memories', content: 'text', isKeyed: true },
  { kind: 'state', table: 'user_state', content: 'value', isKeyed: true },
] as const;

/** A page begins `skip` rows after the first row with this key, in this one of the `PARTS`. */
interface Place {
  part: number;
  key: string;
  skip: number;
}

const START: Place = { part: 0, key: '', skip: 0 };

const cursorOf = ({ skip, part, key }: Place): string => `${skip}.${part}.${Buffer.from(key).toString('base64url')}`;

const place: Check<Place> = (value, path) => {
  const [, skip, part = '0', encoded = ''] = /^(-?\d{1,16})(?:\.([012])\.([\w-]*))?$/.exec(string(value, path)) ?? [];
  const key = Buffer.from(encoded, 'base64url').toString();
  if (skip === undefined || key.includes('\0')) throw invalid(path, 'is not a cursor of this list');
  return { part: Number(part), key, skip: Math.max(0, Number(skip)) };
};

export const collisionsOptions = options({ cursor: place, limit: pageLimit });

interface CollisionRow {
  part: number;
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
 * The first key that lies more than `length` rows after `from` for some merged user. No index holds a whole group's keys
 * in order, so they are sorted one such stretch at a time.
 */
function* endOfStretch(root: number, table: string, from: string, length: number): Query<string | null> {
  const { key } = yield* only<{ key: string | null }>`
    select min((select key from ${raw(table)} where owner = u.id and key > ${from} order by key limit 1 offset ${length})) as key
    from users u where u.merged_into = ${root}`;
  return key;
}

/** The first `count` rows at or after `start`, whose `skip` is left to the caller. */
function* rowsFrom(root: number, start: Place, count: number): Query<CollisionRow[]> {
  let rows: CollisionRow[] = [];
  for (const [part, { kind, table, content, isKeyed }] of PARTS.entries()) {
    const isCurrent = (row: string): Sql => (kind === 'memory' ? raw(`and ${row}.current = 1`) : nothing);
    let from: string | null = part === start.part ? start.key : '';
    while (part >= start.part && from !== null && rows.length < count) {
      const end: string | null = isKeyed ? yield* endOfStretch(root, table, from, Math.max(count, DEFAULT_PAGE)) : null;
      const keys = isKeyed
        ? sql`h.key >= ${from} ${end === null ? nothing : sql`and h.key < ${end}`}`
        : sql`h.key is null`;
      const stretch = yield* all<Omit<CollisionRow, 'part'>>`
        select coalesce(h.key, '') as key, h.${raw(content)} as content, u.name as name
        from users u join ${raw(table)} h on h.owner = u.id
        where u.merged_into = ${root} and ${keys} ${isCurrent('h')} and (h.masked_by is not null
          or exists (select 1 from ${raw(table)} w where ${isHiddenBy(root)} ${isCurrent('w')}))
        order by h.key, u.name ${isKeyed ? nothing : sql`, h.id`} limit ${count - rows.length}`;
      rows = rows.concat(stretch.map((row) => ({ ...row, part })));
      from = end;
    }
  }
  return rows;
}

export function* listCollisions(ref: UserRef, given: ReturnType<typeof collisionsOptions>): Query<Page<Collision>> {
  const { cursor: start = START, limit = DEFAULT_PAGE } = given;
  const user = yield* findUser(ref);
  if (!user) return { items: [] };
  const end = start.skip + limit;
  const rows = yield* rowsFrom(user.root, start, end + 1);
  const items = rows.slice(start.skip, end).map(toCollision);
  const next = rows[end];
  if (!next) return { items };
  const { part, key } = next;
  return {
    items,
    next: cursorOf({ part, key, skip: end - rows.findIndex((row) => row.part === part && row.key === key) }),
  };
}
