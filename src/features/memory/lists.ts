import type { Page } from '../../api/common.js';
import type { Memory } from '../../api/memory.js';
import { id, options } from '../../base/check.js';
import { cursor, DEFAULT_PAGE, pageLimit, pageOf, type pageOptions } from '../../base/page.js';
import { all, among, nothing, one, only, type Query, sql } from '../../storage/db/query.js';
import { describeMemories, findMemory, isShown, type MemoryRow } from '../../storage/memories.js';
import type { SessionKey, UserRef } from '../../storage/runtime.js';
import { readSession } from '../../storage/sessions.js';
import { findUser, inGroup } from '../../storage/users.js';
import { historyOf } from './history.js';
import { memoriesOfSession } from './sources.js';

type Paging = ReturnType<typeof pageOptions>;

export const listOptions = options({ cursor: cursor(1), limit: pageLimit, session: id });

function* madeFrom(root: number, name: string): Query<number[]> {
  const key = yield* one<SessionKey>`select owner, id from sessions where owner ${inGroup(root)} and name = ${name}`;
  return key ? (yield* memoriesOfSession(yield* readSession(key))).made : [];
}

/**
 * No index holds a whole group's memories in order, so a page sorts one range of ids at a time. Returns the end of the
 * range that begins at `below`: no member has more than `limit + 1` memories in it. 0 means that it is the last.
 */
function* endOfRange(root: number, below: number, limit: number): Query<number> {
  const { id } = yield* only<{ id: number | null }>`
    select max((
      select id from memories where owner = u.id and current = 1 and id < ${below}
      order by owner desc, current desc, id desc limit 1 offset ${limit})) as id
    from users u where u.id ${inGroup(root)}`;
  return id ?? 0;
}

export function* listMemories(ref: UserRef, given: ReturnType<typeof listOptions>): Query<Page<Memory>> {
  const { cursor: [last = Number.MAX_SAFE_INTEGER] = [], limit = DEFAULT_PAGE, session } = given;
  const user = yield* findUser(ref);
  if (!user) return { items: [] };
  const { root } = user;
  const ofSession = session === undefined ? nothing : sql`and id ${among(yield* madeFrom(root, session))}`;
  const rows: MemoryRow[] = [];
  for (let below = last; below > 0 && rows.length <= limit; ) {
    const end = session === undefined ? yield* endOfRange(root, below, Math.max(limit, DEFAULT_PAGE)) : 0;
    const inRange = yield* all<MemoryRow>`
      select * from memories where ${isShown(root)} ${ofSession} and id < ${below} and id >= ${end}
      order by id desc limit ${limit + 1 - rows.length}`;
    rows.push(...inRange);
    below = end;
  }
  return pageOf(rows, limit, yield* describeMemories(rows), (row) => [row.id]);
}

/** Paged by offset, since a repeated statement moves within a history. */
export function* listHistory(ref: UserRef, memoryId: string, paging: Paging): Query<Page<Memory>> {
  const { cursor: [given = 0] = [], limit = DEFAULT_PAGE } = paging;
  const offset = Math.max(0, given);
  const root = (yield* findUser(ref))?.root ?? 0;
  const rows = (yield* historyOf(root, yield* findMemory(root, memoryId))).slice(offset, offset + limit + 1);
  return pageOf(rows, limit, yield* describeMemories(rows), () => [offset + limit]);
}
