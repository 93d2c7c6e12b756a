import { type Query, run, sql } from '../db/query.js';
import { lockUser, rootOf, type UserRow } from '../identity/users.js';
import type { Runtime, UserRef } from '../runtime.js';

export interface ChangeRecord {
  type: string;
  session?: number;
  /** Numbers and ids only: the feed says what changed, and never holds content. */
  data?: Record<string, unknown>;
}

/**
 * Adds a change to the feed of the owner's group. Call it last in a transaction: the counter's row stays locked until
 * the commit, so numbers are handed out in commit order and a watcher cannot skip a late one.
 */
export function* recordChange(runtime: Runtime, owner: number, change: ChangeRecord): Query<void> {
  const { type, session = 0, data } = change;
  const count = sql`update users set feed = feed + 1 where id = ${rootOf(owner)}`;
  const insert = sql`
    insert into changes (owner, number, session, at, type, data)
    select id, feed, ${session}, ${runtime.now()}, ${type}, ${data ? JSON.stringify(data) : null}`;
  if (runtime.db.dialect === 'postgres') {
    // One statement, since a merge could move the root between two.
    yield* run`with counted as (${count} returning id, feed) ${insert} from counted`;
  } else {
    yield* run`${count}`;
    yield* run`${insert} from users where id = ${rootOf(owner)}`;
  }
}

export function topicOf(owner: number): string {
  return `user:${owner}`;
}

/** A transaction on one owner's rows, after which that owner's watchers are woken. */
export async function commit<T>(
  { runtime, owner }: { runtime: Runtime; owner: number },
  work: () => Query<T>,
): Promise<T> {
  const result = await runtime.db.write(work);
  runtime.db.notify(topicOf(owner));
  return result;
}

/** A transaction under the lock of a user, who is created if need be, after which the user's watchers are woken. */
export async function commitForUser<T>(ref: UserRef, work: (user: UserRow) => Query<T>): Promise<T> {
  const { db } = ref.runtime;
  const [user, result] = await db.write(function* () {
    const locked = yield* lockUser(ref);
    return [locked, yield* work(locked)] as const;
  });
  db.notify(topicOf(user.root));
  return result;
}
