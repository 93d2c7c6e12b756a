import { type Query, run } from '../db/query.js';
import { invalid } from '../errors.js';
import { rewindState } from '../state/session-state.js';
import { outdateRewound } from './outdate.js';
import { inSession, type SessionRow } from './session-row.js';

export function assertReached({ head }: SessionRow, seq: number, path: string): void {
  if (seq > head) throw invalid(path, `is ${seq}, but the session's head is ${head}`);
}

/** Hides what follows `seq` in the locked `session`. It takes a number, so that a stale `expectedHead` fails. */
export function* rewind(session: SessionRow, seq: number, now: number): Query<void> {
  const number = ++session.head;
  yield* run`update events set hidden_at = ${number} where ${inSession(session)} and hidden_at = 0 and seq > ${seq}`;
  // A key outlives a rewind only if all that it wrote does.
  yield* run`delete from write_keys where ${inSession(session)} and head > ${seq}`;
  yield* rewindState(session, seq);
  yield* outdateRewound(session, seq, now);
}
