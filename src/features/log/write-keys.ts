import { TurnkeepError } from '../../base/errors.js';
import { one, type Query, run, sql } from '../../storage/db/query.js';
import type { SessionKey } from '../../storage/runtime.js';
import { inSession } from '../../storage/sessions.js';

/**
 * What a retry under a key does.
 * - `held`: it returns the first write's head
 * - `freed`: it is written again, because a rewind hid the first write
 * - `sealed`: it returns the first write's head even after a rewind, because that write held an erased event
 */
const Status = { held: 0, freed: 1, sealed: 2 } as const;

/** The head that this key's first write returned, if there was one. */
export function* earlierResult(session: SessionKey, key: string | undefined, hash: string): Query<number | undefined> {
  if (key === undefined) return undefined;
  const first = yield* one<{ hash: string; head: number }>`
    select hash, head from write_keys where ${inSession(session)} and key = ${key} and status <> ${Status.freed}`;
  // An erasure blanks the hash, which would tell whether a guess at the content is right.
  if (!first || first.hash === hash || first.hash === '') return first?.head;
  throw new TurnkeepError('CONFLICT', `The key ${JSON.stringify(key)} was used for other content`, { reason: 'key' });
}

/** Stores the key of a write that took the numbers from `first` to `head`. */
export function holdKey(session: SessionKey, key: string, hash: string, first: number, head: number): Query<void> {
  return run`
    insert into write_keys (owner, session, key, hash, first, head)
    values (${session.owner}, ${session.id}, ${key}, ${hash}, ${first}, ${head})
    on conflict (owner, session, key) do update
    set hash = excluded.hash, first = excluded.first, head = excluded.head, status = ${Status.held}`;
}

/** Frees the keys of the writes that a rewind to `seq` hides. Their rows stay, since a hidden event can be erased too. */
export function freeKeys(session: SessionKey, seq: number): Query<void> {
  return run`
    update write_keys set status = ${Status.freed} where ${inSession(session)} and head > ${seq} and status = ${Status.held}`;
}

/** Seals the keys of the writes that stored the versions of an erased event, at the numbers in `written`. */
export function* sealKeys(session: SessionKey, written: number[], hasId: boolean): Query<void> {
  const own = inSession(session);
  for (const number of written) {
    const earliest = sql`(select min(head) from write_keys where ${own} and head >= ${number})`;
    // Without the subquery, SQLite would read all of the session's keys.
    yield* run`
      update write_keys set hash = '', status = ${Status.sealed}
      where ${own} and key in (select key from write_keys where ${own} and head = ${earliest}) and first <= ${number}`;
  }
  // Any later write may have sent the event again under its id, without changing it.
  const oldest = written.reduce((a, b) => Math.min(a, b));
  if (hasId) yield* run`update write_keys set hash = '' where ${own} and head >= ${oldest}`;
}
