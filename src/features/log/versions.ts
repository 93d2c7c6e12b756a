import type { Page } from '../../api/common.js';
import type { Event, Version } from '../../api/log.js';
import { TurnkeepError } from '../../base/errors.js';
import { cursor, DEFAULT_PAGE, longListOptions, pageLimit, pageOf } from '../../base/page.js';
import { all, among, only, type Query, together } from '../../storage/db/query.js';
import { type EventRow, rowsPerRead, toEvent } from '../../storage/events.js';
import type { SessionKey } from '../../storage/runtime.js';
import { inSession, readSession } from '../../storage/sessions.js';
import { firstAfter, inVersion, lastThrough, type VersionRow, versionOf } from '../../storage/versions.js';
import { isSameValue } from './entries.js';

export const versionsOptions = longListOptions({ cursor: cursor(1), limit: pageLimit });

/** The version that holds event `seq`, or nothing if it is live. Fails if there is no such event. */
export function* locate(session: SessionKey, seq: number): Query<VersionRow | undefined> {
  const [version, live] = yield* together(versionOf(session, seq), lastThrough(session, 0, seq));
  if (version || live === seq) return version;
  throw new TurnkeepError('NOT_FOUND', `The session has no event ${seq}`);
}

/** The events that have come directly after event `follows`: the next in its own run, and the first of each version. */
function* successorsOf(session: SessionKey, follows: number): Query<Pick<EventRow, 'hidden_at' | 'seq'>[]> {
  const run = (yield* versionOf(session, follows))?.hidden_at ?? 0;
  const [next, others] = yield* together(
    firstAfter(session, run, follows),
    all<Pick<EventRow, 'hidden_at' | 'seq'>>`
      select hidden_at, first as seq from versions where ${inSession(session)} and follows = ${follows}`,
  );
  return [...others, ...(next === undefined ? [] : [{ hidden_at: run, seq: next }])].sort((a, b) => a.seq - b.seq);
}

/** The events that have stood in the place of event `seq`, that one included. */
function* alternativesOf(session: SessionKey, seq: number): Query<Pick<EventRow, 'hidden_at' | 'seq'>[]> {
  const version = yield* locate(session, seq);
  const follows = (yield* lastThrough(session, version?.hidden_at ?? 0, seq - 1)) ?? version?.follows ?? 0;
  return yield* successorsOf(session, follows);
}

function readEvent(session: SessionKey, event: Pick<EventRow, 'hidden_at' | 'seq'>): Query<EventRow> {
  return only<EventRow>`select * from events where ${inVersion(session, event)} and seq = ${event.seq}`;
}

/**
 * The other versions that are the same message as event `seq`: those with equal content and, if it is live, its edits,
 * which have its `id`. A hidden draft does not stand for its edits, so that it can be erased by itself.
 */
export function* sameMessageVersions(session: SessionKey, seq: number): Query<number[]> {
  const alternatives = yield* alternativesOf(session, seq);
  const own = alternatives.find((event) => event.seq === seq);
  if (!own || alternatives.length === 1) return [];
  const { id, message, hidden_at: hiddenAt } = yield* readEvent(session, own);
  const same: number[] = [];
  for (const event of alternatives.filter((other) => other !== own)) {
    const other = yield* readEvent(session, event);
    const isEdit = hiddenAt === 0 && id !== null && other.id === id;
    if (isEdit || (message !== null && isSameValue(other.message, message))) same.push(other.seq);
  }
  return same;
}

export function* listVersions<M>(
  key: SessionKey,
  seq: number,
  given: ReturnType<typeof versionsOptions>,
): Query<Page<Version<M>>> {
  const session = yield* readSession(key);
  const { cursor: [after = 0] = [], limit: most } = given;
  const limit = most === undefined || given.inParts ? rowsPerRead(session, most ?? DEFAULT_PAGE) : most;
  const wanted = (yield* alternativesOf(session, seq)).filter((event) => event.seq > after).slice(0, limit + 1);
  const rows = yield* together<EventRow[]>(...wanted.map((event) => readEvent(session, event)));
  const toVersion = (row: EventRow): Version<M> => ({ ...toEvent<M>(row), current: row.hidden_at === 0 });
  return pageOf(rows, limit, toVersion, (row) => [row.seq]);
}

export type Marked = Pick<Event<unknown>, 'seq' | 'versions' | 'rewound'>;

/** Sets `versions` on those of these consecutive live events that have alternatives, and `rewound` on the log's last. */
export function* markVersions(session: SessionKey, events: Marked[]): Query<void> {
  const inOrder = events.toSorted((a, b) => a.seq - b.seq);
  const [first] = inOrder;
  if (!first) return;
  const before = (yield* lastThrough(session, 0, first.seq - 1)) ?? 0;
  const byPredecessor = new Map(inOrder.map((event, index) => [inOrder[index - 1]?.seq ?? before, event]));
  const versions = yield* all<Pick<VersionRow, 'follows' | 'first'>>`
    select follows, first from versions where ${inSession(session)} and follows ${among([...byPredecessor.keys()])}`;
  for (const version of versions) {
    const event = byPredecessor.get(version.follows);
    if (!event) continue;
    event.versions ??= [event.seq];
    event.versions.push(version.first);
  }
  for (const event of events) event.versions?.sort((a, b) => a - b);

  const last = inOrder.at(-1) ?? first;
  const successors = yield* successorsOf(session, last.seq);
  const isEnd = successors.length > 0 && successors.every(({ hidden_at }) => hidden_at > 0);
  if (isEnd) last.rewound = successors.map(({ seq }) => seq);
}
