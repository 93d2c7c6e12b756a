import { TurnkeepError } from '../errors.js';
import { formatOf } from '../formats/index.js';
import type { SessionRef } from '../runtime.js';
import { boolean, expected, oneOf, options } from '../values/check.js';
import { bytesOf, type Draft, draftEntry, isSameValue } from './drafts.js';
import { type EventRow, rowsPerRead } from './event-row.js';
import { liveEvents } from './read.js';
import { readSession, type SessionRow } from './session-row.js';
import { write } from './write.js';

const BATCH_ENTRIES = 512;
const BATCH_BYTES = 4 * 1024 * 1024;

const syncOptions = options({ extract: boolean, onConflict: oneOf('refuse', 'rewind') });

async function* storedEvents(ref: SessionRef, session: SessionRow): AsyncGenerator<EventRow, undefined> {
  const limit = rowsPerRead(session);
  for (let after = 0; after < session.head; ) {
    const rows = await ref.runtime.db.read(() => liveEvents(session, { after, limit }));
    yield* rows;
    after = rows.length < limit ? session.head : (rows.at(-1)?.seq ?? session.head);
  }
}

/** An erased event matches anything, so that a history which still holds it cannot bring it back. */
function matches(draft: Draft, row: EventRow): boolean {
  if (row.erased) return true;
  if (draft.message === null && !isSameValue(draft.meta, row.meta)) return false;
  return draft.branch === row.branch && isSameValue(draft.message, row.message);
}

function isIterable(value: unknown): value is Iterable<unknown> | AsyncIterable<unknown> {
  return typeof value === 'object' && value !== null && (Symbol.iterator in value || Symbol.asyncIterator in value);
}

/** Walks a history beside the log, and writes from where the log ends or the two part. */
export async function sync(
  ref: SessionRef,
  entries: unknown,
  given: unknown,
): Promise<{ head: number; added: number }> {
  const { extract, onConflict } = syncOptions(given, 'options');
  if (!isIterable(entries)) throw expected('entries', 'an iterable', entries);
  const format = formatOf(ref.format);
  const session = await ref.runtime.db.read(() => readSession(ref));
  const stored = storedEvents(ref, session);

  let { head } = session;
  let position = 0;
  let added = 0;
  let lastShared = 0;
  let isPastLog = false;
  let rewindTo: number | undefined;
  let batch: Draft[] = [];
  let bytes = 0;

  async function flush(): Promise<void> {
    if (batch.length === 0 && rewindTo === undefined) return;
    ({ head } = await write(ref, batch, { expectedHead: head, rewindTo, extract }));
    [batch, bytes, rewindTo] = [[], 0, undefined];
  }

  for await (const entry of entries) {
    const path = `entries[${position++}]`;
    const draft = draftEntry(format, entry, path);
    const row = isPastLog ? undefined : (await stored.next()).value;
    if (row && (matches(draft, row) || (draft.id !== null && draft.id === row.id))) {
      if (!matches(draft, row)) batch.push(draft);
      lastShared = row.seq;
      continue;
    }
    if (row && onConflict !== 'rewind') {
      const message = `The history departs from the session at ${path}, which differs from event ${row.seq}`;
      throw new TurnkeepError('CONFLICT', message, { reason: 'history', path, seq: row.seq });
    }
    if (row) rewindTo = lastShared;
    isPastLog = true;
    batch.push(draft);
    added++;
    bytes += bytesOf(draft);
    if (batch.length >= BATCH_ENTRIES || bytes >= BATCH_BYTES) await flush();
  }

  if (!isPastLog && onConflict === 'rewind' && (await stored.next()).value) rewindTo = lastShared;
  await flush();
  return { head, added };
}
