import type { Event } from '../api/log.js';
import { decode, decoding } from '../base/codec.js';
import type { Steps } from '../base/pace.js';
import { type Branch, pathOf, TRUNK } from './branch.js';
import { mayTakeLong, type Query } from './db/query.js';

export const Pin = { none: 0, byCaller: 1, leading: 2 } as const;

/** A row of `events`; the table's definition explains the columns. */
export interface EventRow {
  owner: number;
  session: number;
  hidden_at: number;
  seq: number;
  written_at: number;
  at: number;
  id: string | null;
  author: string | null;
  branch: Branch;
  pin: number;
  epoch: number | null;
  tokens: number;
  signed_tokens: number;
  erased: number;
  bytes: number;
  message: string | null;
  meta: string | null;
}

export function toEvent<M>(
  row: Pick<EventRow, 'seq' | 'at' | 'message' | 'meta' | 'id' | 'author' | 'branch' | 'pin' | 'erased'>,
): Event<M> {
  const event: Event<M> = { seq: row.seq, at: row.at };
  if (row.message !== null) event.message = decode<M>(row.message);
  if (row.meta !== null) event.meta = decode(row.meta);
  if (row.id !== null) event.id = row.id;
  if (row.author !== null) event.author = row.author;
  if (row.branch !== TRUNK) event.branch = pathOf(row.branch);
  if (row.pin === Pin.byCaller) event.pin = true;
  if (row.erased) event.erased = true;
  return event;
}

/** `toEvent` in steps, for an event that may be large. */
export function* decodingEvent<M>(row: EventRow): Steps<Event<M>> {
  const { seq, at, ...rest } = toEvent<M>({ ...row, message: null, meta: null });
  const message = row.message !== null && { message: yield* decoding<M>(row.message) };
  const meta = row.meta !== null && { meta: yield* decoding(row.meta) };
  return { seq, at, ...message, ...meta, ...rest };
}

export const PAGE_BYTES = 8 * 1024 * 1024;

/** How many of a session's events may be read at once without holding much more than 8 MiB, or one event. */
export function rowsPerRead({ largest }: { largest: number }, most = 256): number {
  return Math.max(1, Math.min(most, Math.floor(PAGE_BYTES / (largest + 1))));
}

/** Call it before statements that touch `count` of a session's events. */
export function* mayTakeLongOver({ largest }: { largest: number }, count: number): Query<void> {
  if (count > 1000 || count * largest > PAGE_BYTES) yield* mayTakeLong();
}
