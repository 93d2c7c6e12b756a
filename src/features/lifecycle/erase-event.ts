import { integer } from '../../base/check.js';
import { decode, encode } from '../../base/codec.js';
import { TurnkeepError } from '../../base/errors.js';
import { formatOf } from '../../formats/index.js';
import { commit, recordChange } from '../../storage/commit.js';
import { all, mayTakeLong, only, type Query, run, sql } from '../../storage/db/query.js';
import { beginErasure, withRoom } from '../../storage/erasing.js';
import { lockForErasure } from '../../storage/erasure-lock.js';
import { type EventRow, Pin } from '../../storage/events.js';
import type { Runtime, SessionRef } from '../../storage/runtime.js';
import {
  inSession,
  type LockedSession,
  lockSession,
  type SessionRow,
  saveSession,
  takeNumber,
} from '../../storage/sessions.js';
import { touchGuest } from '../../storage/users.js';
import { derived } from '../log/derived.js';
import { measure } from '../log/entries.js';
import { insertEvents } from '../log/place.js';
import { sameMessageVersions } from '../log/versions.js';
import { sealKeys } from '../log/write-keys.js';
import { scheduleIndexing } from '../search/index.js';
import { copiesOf } from './copies.js';
import { forgetJobErrors, silenceJobsOf } from './erase.js';

/** Overwrites one version of an event with a placeholder of the same shape, and returns the new row. */
function* blankVersion(session: SessionRow, seq: number, hiddenAt: number): Query<EventRow> {
  const format = formatOf(session.format);
  const isVersion = sql`${inSession(session)} and hidden_at = ${hiddenAt} and seq = ${seq}`;
  const row = yield* only<EventRow>`select * from events where ${isVersion}`;
  const message = row.message === null ? null : encode(format.blank(decode(row.message)), 'the blank');
  const pin = row.pin === Pin.byCaller ? Pin.none : row.pin;
  const blank = { ...row, ...measure(format, message), message, pin, meta: null, author: null, erased: 1 };
  yield* run`
    update events set message = ${message}, meta = null, author = null, erased = 1, pin = ${pin},
      tokens = ${blank.tokens}, signed_tokens = ${blank.signed_tokens}, bytes = ${blank.bytes}
    where ${isVersion}`;
  return blank;
}

/** Hides the blanked row and inserts a copy, as a replacement does. Work in flight sees the hidden row and restarts. */
function* supersede(session: SessionRow, live: EventRow, now: number): Query<void> {
  const { seq } = live;
  yield* run`update events set hidden_at = ${session.head} where ${inSession(session)} and hidden_at = 0 and seq = ${seq}`;
  yield* insertEvents([{ ...live, written_at: session.head }]);
  yield* derived.replaced(session, seq, now);
}

/** Deletes what may still quote the event after a replacement: ended epochs' summaries, fingerprints and jobs' errors. */
function* dropTraces(session: SessionRow, seq: number, now: number): Query<void> {
  // The last summary cut before the event goes too, since one that the caller supplied may describe the next step.
  yield* run`
    with cuts as materialized (
      select view, max(through) as through from epochs where ${inSession(session)} and through < ${seq} group by view)
    update epochs set summary = null, altered = 'opening'
    where ${inSession(session)} and ended_at > 0 and summary is not null and began_at >= ${seq}
      and through >= coalesce((select through from cuts where view = epochs.view), 0)`;
  yield* run`
    update epochs set shown = null, altered = coalesce(altered, 'event') where ${inSession(session)} and ended_at > 0`;
  yield* forgetJobErrors(session.owner);
  // A job that is running has read the event. Without its lease it cannot record a failure that quotes it.
  yield* run`
    update jobs set lease = null, due_at = ${now}, again_at = null where ${inSession(session)} and lease is not null`;
}

function* erase(runtime: Runtime, session: LockedSession, seq: number): Query<void> {
  const versions = yield* all<Pick<EventRow, 'hidden_at' | 'written_at' | 'erased' | 'id'>>`
    select hidden_at, written_at, erased, id from events where ${inSession(session)} and seq = ${seq}`;
  if (versions.length === 0) throw new TurnkeepError('NOT_FOUND', `The session has no event ${seq}`);
  if (versions.every(({ erased }) => erased)) return;

  const now = runtime.now();
  yield* beginErasure(runtime.db);
  yield* scheduleIndexing(session, now);
  const head = takeNumber(session);
  yield* saveSession(session);
  yield* derived.erased(session, { first: seq, last: seq }, now);
  for (const version of versions) {
    const blank = yield* blankVersion(session, seq, version.hidden_at);
    if (blank.hidden_at === 0) yield* supersede(session, blank, now);
  }
  const hasId = versions.some(({ id }) => id !== null);
  const written = versions.map(({ written_at }) => written_at);
  yield* sealKeys(session, written, hasId);
  yield* dropTraces(session, seq, now);
  yield* touchGuest(session.owner, now);
  yield* recordChange(runtime, session.owner, { type: 'erase', session: session.id, data: { seq, head } });
}

export async function eraseEvent(ref: SessionRef, given: unknown): Promise<void> {
  const seq = integer(1)(given, 'seq');
  function* eraseWithCopies(): Query<void> {
    yield* mayTakeLong();
    yield* lockForErasure(ref);
    const session = yield* lockSession(ref);
    const copiesOfEvent = yield* copiesOf(session);
    const events = [seq, ...(yield* sameMessageVersions(session, seq))];
    for (const each of [...events]) events.push(...(yield* copiesOfEvent(each)));
    for (const each of events) yield* erase(ref.runtime, session, each);
  }
  await withRoom(ref.runtime.db, () => commit(ref, eraseWithCopies));
  await silenceJobsOf(ref.runtime, ref.owner);
  await ref.runtime.db.scrub();
}
