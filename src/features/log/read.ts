import type { Page } from '../../api/common.js';
import type { Event } from '../../api/log.js';
import { boolean, id, integer, oneOf } from '../../base/check.js';
import { PIECE } from '../../base/long-json.js';
import { paced, type Steps } from '../../base/pace.js';
import { cursor, DEFAULT_PAGE, longListOptions, pageLimit, pageOf } from '../../base/page.js';
import { all, mayTakeLong, nothing, one, type Query, type Sql, sql } from '../../storage/db/query.js';
import { decodingEvent, type EventRow } from '../../storage/events.js';
import { READ_BYTES, rowsThatFit } from '../../storage/page-size.js';
import type { SessionKey, SessionRef } from '../../storage/runtime.js';
import { inSession, readSession } from '../../storage/sessions.js';
import { type Marked, markVersions } from './versions.js';

export const eventsOptions = longListOptions({
  cursor: cursor(1),
  limit: pageLimit,
  order: oneOf('asc', 'desc'),
  after: integer(),
  before: integer(),
  id,
  versions: boolean,
});

type Range = Omit<ReturnType<typeof eventsOptions>, 'cursor' | 'inParts'> & { limit: number };

function inRange(session: SessionKey, range: Range): Sql {
  const { after = 0, before = Number.MAX_SAFE_INTEGER } = range;
  return sql`
    events where ${inSession(session)} and hidden_at = 0 and seq > ${after} and seq < ${before}
      ${range.id === undefined ? nothing : sql`and id is not null and id = ${range.id}`}
    order by seq ${range.order === 'desc' ? sql`desc` : nothing}`;
}

export function liveEvents(session: SessionKey, range: Range): Query<EventRow[]> {
  return all<EventRow>`select * from ${inRange(session, range)} limit ${range.limit}`;
}

function rangeAfter(range: Range, last: number | undefined): Range {
  return last === undefined ? range : { ...range, [range.order === 'desc' ? 'before' : 'after']: last };
}

/** Reads a page of large events a few at a time, or only the first few if `inParts`. */
function* readInParts(session: SessionKey, whole: Range, inParts: boolean): Query<Page<EventRow>> {
  const items: EventRow[] = [];
  for (let range = whole; ; ) {
    const sizes = sql`select bytes + coalesce(octet_length(meta), 0) as bytes from ${inRange(session, range)}`;
    const limit = yield* rowsThatFit(sizes, whole.limit - items.length);
    if (!inParts && items.length + limit < whole.limit) yield* mayTakeLong();
    const rows = yield* liveEvents(session, { ...range, limit });
    items.push(...rows);
    const last = rows.at(-1)?.seq;
    range = rangeAfter(range, last);
    if (rows.length < limit || !(yield* one`select 1 from ${inRange(session, range)} limit 1`)) return { items };
    if (inParts || items.length === whole.limit) return { items, next: String(last) };
  }
}

/** How long a page is without a limit: about 32 MiB at most. Released programs may rely on these numbers. */
const defaultLimit = ({ largest }: { largest: number }): number =>
  Math.max(4, Math.min(DEFAULT_PAGE, Math.floor(2 ** 25 / (largest + 1))));

/** Unless the caller sets a limit, a page of a session with very large events holds fewer of them. */
function* readPage(key: SessionKey, given: ReturnType<typeof eventsOptions>): Query<Page<EventRow & Marked>> {
  const session = yield* readSession(key);
  const { cursor: [last] = [], limit = defaultLimit(session) } = given;
  const range = rangeAfter({ ...given, limit }, last);
  const page =
    session.largest * limit > READ_BYTES
      ? yield* readInParts(session, range, given.inParts)
      : pageOf(
          yield* liveEvents(session, { ...range, limit: limit + 1 }),
          limit,
          (row) => row,
          ({ seq }) => [seq],
        );
  if (given.versions) yield* markVersions(session, page.items);
  return page;
}

/** It empties `rows`, so that a page of large events is not held twice. */
function* decodingAll<M>(rows: (EventRow & Marked)[]): Steps<Event<M>[]> {
  const events: Event<M>[] = [];
  let characters = 0;
  for (let row = rows.shift(); row; row = rows.shift()) {
    const { versions, rewound, message, meta } = row;
    events.push(Object.assign(yield* decodingEvent<M>(row), versions && { versions }, rewound && { rewound }));
    characters += (message?.length ?? 0) + (meta?.length ?? 0);
    if (characters < PIECE) continue;
    characters = 0;
    yield;
  }
  return events;
}

export async function listEvents<M>(ref: SessionRef, given: ReturnType<typeof eventsOptions>): Promise<Page<Event<M>>> {
  const page = await ref.runtime.db.read(() => readPage(ref, given));
  return { ...page, items: await paced(decodingAll<M>(page.items)) };
}
