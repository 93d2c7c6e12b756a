import type { Memory, MemorySource } from '../api/memory.js';
import { describe } from '../base/check.js';
import { decode } from '../base/codec.js';
import { TurnkeepError } from '../base/errors.js';
import { fingerprint } from '../base/fingerprint.js';
import { parseId } from './db/ids.js';
import { all, among, either, one, type Query, type Sql, sql } from './db/query.js';
import { inGroup, precedence } from './users.js';

export const MAX_MEMORY_CHARACTERS = 10_000;
const MAX_SOURCES = 100;

/** A row of `memories`; the table's definition explains the columns. */
export interface MemoryRow {
  id: number;
  owner: number;
  key: string | null;
  text: string;
  hash: string;
  current: number;
  pinned: number;
  at: number;
}

export function hashOfText(text: string): string {
  const words = text.normalize('NFKC').toLowerCase().split(/\s+/).filter(Boolean).join(' ');
  return fingerprint('text', words.replace(/[.!。]$/, ''));
}

/** The row id for a memory's public id. A malformed id gives 0, which matches no row. */
export function rowIdOf(id: string): number {
  return parseId(id);
}

/**
 * A condition on `memories` that selects the ones a group sees. If two merged users have a memory with the same key or
 * text, only the memory of the user with the higher `precedence` is selected. A masked memory is not.
 */
export function isShown(root: number): Sql {
  // As a join, PostgreSQL may apply this last, after it has tested the costly rest on every other user's memories.
  const owners = either({
    sqlite: inGroup(root),
    postgres: sql`= any(array(select cast(${root} as bigint) union all select id from users where merged_into = ${root}))`,
  });
  // The plus keeps the planner from an index of all current memories, which it would read for each candidate.
  const rival = (column: Sql): Sql => sql`exists (select 1 from memories r
    where r.owner ${inGroup(root)} and r.${column} = memories.${column} and +r.current = 1
      and ${precedence(root, sql`r.owner`)} > ${precedence(root, sql`memories.owner`)})`;
  return sql`memories.owner ${owners} and memories.current = 1
    and (memories.owner = ${root} or not (memories.masked_by is not null or ${rival(sql`key`)} or ${rival(sql`hash`)}))`;
}

export function* findMemory(root: number, id: string): Query<MemoryRow> {
  const row = yield* one<MemoryRow>`select * from memories where id = ${rowIdOf(id)} and owner ${inGroup(root)}`;
  if (!row) throw new TurnkeepError('NOT_FOUND', `The user has no memory ${describe(id)}`);
  return row;
}

/** Reads the sources of these memories. Returns a function that looks them up by a memory's id. */
export function* readSources(ids: number[]): Query<(id: number) => MemorySource[]> {
  const found = yield* all<MemorySource & { memory: number }>`
    select e.memory, s.name as session, e.seq from memory_evidence e join sessions s on s.id = e.session
    where e.memory ${among(ids)} and e.live = 1 and e.stance = 'states'
    order by e.at, e.arrival, e.session, e.seq`;
  const sources = new Map<number, MemorySource[]>(ids.map((id) => [id, []]));
  for (const { memory, session, seq } of found) sources.get(memory)?.push({ session, seq });
  return (id) => sources.get(id)?.slice(-MAX_SOURCES) ?? [];
}

/** Reads the sources of `rows`. Returns a function that turns one of the rows into a public `Memory`. */
export function* describeMemories(rows: MemoryRow[]): Query<(row: MemoryRow) => Memory> {
  const sourcesOf = yield* readSources(rows.map(({ id }) => id));
  return ({ id, text, key, at, current, pinned }) => ({
    id: String(id),
    text: decode<string>(text),
    ...(key !== null && { key }),
    sources: sourcesOf(id),
    at,
    current: current === 1,
    ...(pinned === 1 && { pin: true }),
  });
}
