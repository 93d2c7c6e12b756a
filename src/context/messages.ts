import { all, among, nothing, type Query, raw, type Sql, sql } from '../db/query.js';
import { TurnkeepError } from '../errors.js';
import type { MessageFormat, Outline } from '../formats/format.js';
import { ALL, lineageOf, sees, type ViewKey } from '../log/branch.js';
import type { EventRow } from '../log/event-row.js';
import { inSession } from '../log/session-row.js';
import type { SessionKey } from '../runtime.js';
import { decode } from '../values/codec.js';
import { wellFormed } from './well-formed.js';

/** The messages of one session that one view sees: the live ones, or those that were live when the head was `at`. */
export interface Scope {
  session: SessionKey;
  view: ViewKey;
  at?: number | undefined;
}

export type MessageRow = Omit<EventRow, 'hidden_at' | 'written_at' | 'message'> & { message: string };

/** A stored message, ready to be shown. */
export interface Loaded {
  seq: number;
  row: MessageRow;
  message: unknown;
  outline: Outline;
}

const withMeta = (meta: string): Sql =>
  raw(
    `owner, session, seq, at, id, author, branch, pin, epoch, tokens, signed_tokens, erased, bytes, message, ${meta}`,
  );
const FOR_CONTEXT = withMeta('null as meta');
const FOR_WINDOW = withMeta('meta');

export interface Selection {
  order?: 'asc' | 'desc';
  limit?: number;
  /** A context has no use for `meta`, which may be large. */
  meta?: boolean | undefined;
}

/** The second layer of Isolation: whatever the query did, a row of anyone else's goes no further. */
function assertOwn({ session, view }: Scope, row: MessageRow): void {
  if (row.owner === session.owner && row.session === session.id && sees(view, row.branch)) return;
  throw new TurnkeepError('INTERNAL', 'A message of another session or branch was read, and has been withheld');
}

/** One query for each of `conditions`, so that each is one range of one index, merged in order. */
function* select(scope: Scope, conditions: Sql[], { order, limit, meta }: Selection): Query<MessageRow[]> {
  const { at } = scope;
  const times = at === undefined ? [sql`hidden_at = 0`] : [sql`hidden_at = 0`, sql`hidden_at > ${at}`];
  let rows: MessageRow[] = [];
  for (const time of times) {
    for (const condition of conditions) {
      rows = rows.concat(
        yield* all<MessageRow>`
          select ${meta ? FOR_WINDOW : FOR_CONTEXT} from events
          where ${inSession(scope.session)} and ${time} and message is not null and ${condition}
            ${at === undefined ? nothing : sql`and written_at <= ${at}`}
          ${limit === undefined ? nothing : sql`order by seq ${order === 'desc' ? sql`desc` : nothing} limit ${limit}`}`,
      );
    }
  }
  for (const row of rows) assertOwn(scope, row);
  return rows.sort((a, b) => (order === 'desc' ? b.seq - a.seq : a.seq - b.seq)).slice(0, limit);
}

function inView({ view }: Scope): Sql {
  return view === ALL ? nothing : sql`and branch ${among(lineageOf(view))}`;
}

/** Up to `limit` messages in (after, through]. */
export function messagesBetween(
  scope: Scope,
  after: number,
  through: number,
  selection: Selection & { limit: number },
): Query<MessageRow[]> {
  const range = sql`seq > ${after} and seq <= ${through}`;
  const ranges = scope.view === ALL ? [range] : lineageOf(scope.view).map((key) => sql`branch = ${key} and ${range}`);
  return select(scope, ranges, selection);
}

export function* messagesAt(scope: Scope, seqs: number[], meta?: boolean): Query<MessageRow[]> {
  return seqs.length === 0 ? [] : yield* select(scope, [sql`seq ${among(seqs)}`], { meta });
}

export function pinnedMessages(scope: Scope, meta?: boolean): Query<MessageRow[]> {
  return select(scope, [sql`pin > 0 ${inView(scope)}`], { meta });
}

export function loaded(format: MessageFormat, row: MessageRow): Loaded {
  const stored = decode(row.message);
  // JSON writes a lone surrogate as an escape, and a whole pair as itself.
  const mayBeDamaged = row.message.includes('\\ud') || row.message.includes('\\uD');
  const message = mayBeDamaged ? format.mapText(wellFormed(stored), (text) => text.toWellFormed()) : stored;
  return { seq: row.seq, row, message, outline: format.outline(message) };
}
