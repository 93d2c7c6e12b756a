import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { atOnce, paced, type Steps } from '../../base/pace.js';
import type { Database } from '../../storage/db/database.js';
import { all, type Query, run, tuples } from '../../storage/db/query.js';
import type { SessionKey } from '../../storage/runtime.js';
import { inSession, isSession, lockSession } from '../../storage/sessions.js';
import { analysing, type Passage } from './corpus.js';
import { packDocuments } from './documents.js';
import { GatheredPostings, packPostings } from './packing.js';
import { leadingPart, MAX_WEIGHT, type Range, readPassages, type Source, within } from './passages.js';

/**
 * A block's weight is about the bytes of its messages. One below this is always merged with the next, so a short
 * session is one block.
 */
const SMALL_WEIGHT = 16 * 1024;
/** Weights at least double from a session's last block backwards, so no merge reaches further than this. */
const MAX_MERGED = 8;

type Extent = Range & { weight: number };

/** The ranges of `whole` that lie in none of `blocks`, which are in order. */
export function gapsIn(whole: Range, blocks: readonly Range[]): Range[] {
  const starts = [whole.first, ...blocks.map(({ last }) => last + 1)];
  const gaps = starts.map((first, index) => ({ first, last: (blocks[index]?.first ?? whole.last + 1) - 1 }));
  return gaps.filter(({ first, last }) => first <= last);
}

/** A heavier block is analysed outside its transaction, so that it holds neither a lock nor the event loop. */
const LIGHT_WEIGHT = 32 * 1024;

/** A heavy block on its way to being stored. */
interface Pending {
  /** Its last event. Events that are appended meanwhile go into the next block. */
  last: number;
  passages: Passage[];
  packed?: Packed;
}

type Packed = { documents: Uint8Array; shards: Map<number, Uint8Array> };

function* pack(passages: Passage[]): Steps<Packed> {
  const postings = new GatheredPostings();
  const documents = yield* analysing(passages, (term, document) => postings.add(term, document));
  return { documents: packDocuments(documents), shards: yield* packPostings(postings) };
}

let packing: Promise<unknown> = Promise.resolve();

/** Heavy blocks are analysed one at a time, which bounds the memory that this takes. */
function packInTurn(passages: Passage[]): Promise<Packed> {
  const packed = packing.then(() => paced(pack(passages)));
  packing = packed.then(ignore, ignore);
  return packed;
}

const ignore = (): void => {};

/** Indexes a session up to its head, one block to a transaction. */
export async function indexSession(db: Database, session: SessionKey, signal: AbortSignal): Promise<void> {
  for (let analysed: Pending | undefined; ; ) {
    const next = await db.write(() => indexNextBlock(session, analysed));
    if (next === 'done') return;
    analysed = next === 'more' ? undefined : { ...next, packed: await packInTurn(next.passages) };
    await setImmediate();
    signal.throwIfAborted();
  }
}

/**
 * Indexes one block, or returns a heavy one to be analysed first. The events are read again under the session's lock, in
 * the transaction that stores their terms, so a late run cannot index text that has been hidden or erased.
 */
function* indexNextBlock(key: SessionKey, analysed: Pending | undefined): Query<Pending | 'more' | 'done'> {
  const session = yield* lockSession(key);
  const through = session.indexed_through;
  const later = yield* all<Range>`
    select first, last from search_blocks where ${inSession(session)} and first > ${through} order by first`;
  const [gap, nextGap] = gapsIn({ first: through + 1, last: session.head }, later);
  let reached = session.head;
  if (gap) {
    const last = analysed && analysed.last >= gap.first ? Math.min(analysed.last, gap.last) : gap.last;
    const part = yield* leadingPart(session, { ...gap, last });
    const pending = yield* addBlock(session, part, analysed);
    if (pending) return pending;
    if (part.last < gap.last) reached = part.last;
    else if (nextGap) reached = nextGap.first - 1;
  }
  if (reached !== through) yield* run`update sessions set indexed_through = ${reached} where ${isSession(session)}`;
  return reached < session.head ? 'more' : 'done';
}

function* addBlock(session: Source, part: Extent, analysed: Pending | undefined): Query<Pending | undefined> {
  const earlier = yield* all<Extent>`
    select first, last, weight from search_blocks where ${inSession(session)} and first < ${part.first}
    order by first desc limit ${MAX_MERGED}`;
  const [previous] = earlier;
  if (previous && part.weight === 0) {
    yield* run`update search_blocks set last = ${part.last} where ${inSession(session)} and first = ${previous.first}`;
    return undefined;
  }

  const extent = merged(part, earlier);
  const passages = yield* readPassages(session, within(extent));
  const known = isDeepStrictEqual(analysed?.passages, passages) ? analysed?.packed : undefined;
  if (!known && extent.weight > LIGHT_WEIGHT) return { last: part.last, passages };
  const { documents, shards } = known ?? atOnce(pack(passages));
  if (extent.first < part.first) yield* dropBlocks(session, extent);
  const { owner, id } = session;
  yield* run`
    insert into search_blocks (owner, session, first, last, weight, documents)
    values (${owner}, ${id}, ${extent.first}, ${extent.last}, ${extent.weight}, ${documents})`;
  const rows = [...shards].map(([shard, terms]) => [owner, id, extent.first, shard, terms]);
  // In groups of a few sizes, so that the drivers' caches of statements stay small.
  while (rows.length > 0) {
    const group = rows.splice(0, rows.length >= 16 ? 16 : 1);
    yield* run`insert into search_postings (owner, session, block, shard, terms) values ${tuples(group)}`;
  }
  return undefined;
}

/**
 * Extends `part` over the preceding blocks that are not much heavier. This bounds how often an event is indexed again.
 */
function merged(part: Extent, earlier: readonly Extent[]): Extent {
  let extent = part;
  for (const { first, weight } of earlier) {
    if (weight > Math.max(SMALL_WEIGHT, 2 * extent.weight) || weight + extent.weight > MAX_WEIGHT) break;
    extent = { first, last: part.last, weight: weight + extent.weight };
  }
  return extent;
}

/** Deletes the blocks that begin in `range`. */
export function* dropBlocks(session: SessionKey, { first, last }: Range): Query<void> {
  yield* run`delete from search_postings where ${inSession(session)} and block between ${first} and ${last}`;
  yield* run`delete from search_blocks where ${inSession(session)} and first between ${first} and ${last}`;
}
