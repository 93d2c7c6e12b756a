import type { Steps } from '../../base/pace.js';
import { ByteReader, ByteWriter, widthOf } from './bytes.js';
import { addOccurrences, eachPosting, type Postings } from './corpus.js';
import { isStemTerm } from './stems.js';
import { TERMS_PER_STEP } from './terms.js';

/**
 * A block's terms are spread by hash over 1, 2, 4, … shards, so that a search reads one small row per term and block.
 * Shards are numbered like the nodes of a binary heap (1; 2 and 3; 4 to 7; …). A term is thus in one of a few known
 * shards whatever the size of the block, and one statement fetches it from all of a user's blocks.
 *
 * Stems of other languages have shards of their own, with negative numbers. A query of unknown language asks for many
 * stems, and reads no row for them from a block that has none.
 */
const MAX_DEPTH = 10;
/** Large enough to outweigh a row's own cost, and small enough for PostgreSQL to keep in line. */
const SHARD_BYTES = 1400;

/** FNV-1a, with its high bits folded into the low ones that pick the shard. */
function hashOf(term: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < term.length; index++) hash = Math.imul(hash ^ term.charCodeAt(index), 0x01000193);
  return (hash ^ (hash >>> 16)) >>> 0;
}

function shardAt(depth: number, hash: number, isStem: boolean): number {
  const shard = (1 << depth) + (hash % (1 << depth));
  return isStem ? -shard : shard;
}

function depthFor(bytes: number): number {
  return Math.min(MAX_DEPTH, Math.max(0, Math.ceil(Math.log2(bytes / SHARD_BYTES))));
}

/** Every shard in which a block may keep `term`. */
export function shardsOf(term: string): number[] {
  const hash = hashOf(term);
  return Array.from({ length: MAX_DEPTH + 1 }, (_, depth) => shardAt(depth, hash, isStemTerm(term)));
}

/** The most terms that are held as objects. A map of a million holds the event loop whenever it grows or is collected. */
const MAX_HELD = 16_384;

/** Gathers a block's postings. Whenever it holds too many terms, it packs them into buckets, by their hashes. */
export class GatheredPostings implements Iterable<[string, Postings]> {
  readonly #held = new Map<string, Postings>();
  readonly #buckets = new Map<number, ByteWriter>();

  add(term: string, document: number): void {
    addOccurrences(this.#held, term, document, 1);
    if (this.#held.size === MAX_HELD) this.#packHeld();
  }

  /** Gives each term once. A bucket may have it several times, so one bucket at a time is merged. */
  *[Symbol.iterator](): Iterator<[string, Postings]> {
    if (this.#buckets.size === 0) return yield* this.#held;
    this.#packHeld();
    for (const bucket of this.#buckets.values()) {
      const merged = new Map<string, Postings>();
      for (const reader = new ByteReader(bucket.finish()); !reader.done; ) {
        const term = reader.text();
        eachPosting(unpackList(reader.chunk()), (document, count) => addOccurrences(merged, term, document, count));
      }
      yield* merged;
    }
  }

  #packHeld(): void {
    for (const [term, list] of this.#held) packInto(this.#buckets, MAX_DEPTH, term, list);
    this.#held.clear();
  }
}

function packInto(shards: Map<number, ByteWriter>, depth: number, term: string, list: Postings): void {
  const shard = shardAt(depth, hashOf(term), isStemTerm(term));
  const writer = shards.get(shard) ?? new ByteWriter();
  shards.set(shard, writer);
  writer.text(term);
  writer.number(sizeOf(list));
  eachNumber(list, (number) => writer.number(number));
}

export function* packPostings(postings: Iterable<[string, Postings]>): Steps<Map<number, Uint8Array>> {
  // Two passes, since keeping each term's bytes between them would take many times the memory of the text.
  const bytes = { words: 0, stems: 0 };
  let done = 0;
  for (const [term, list] of postings) {
    bytes[isStemTerm(term) ? 'stems' : 'words'] += Buffer.byteLength(term) + sizeOf(list) + 2;
    if (++done % TERMS_PER_STEP === 0) yield;
  }
  const [wordDepth, stemDepth] = [depthFor(bytes.words), depthFor(bytes.stems)];
  const writers = new Map<number, ByteWriter>();
  for (const [term, list] of postings) {
    packInto(writers, isStemTerm(term) ? stemDepth : wordDepth, term, list);
    if (++done % TERMS_PER_STEP === 0) yield;
  }
  const shards = new Map<number, Uint8Array>();
  for (const [shard, writer] of writers) {
    shards.set(shard, writer.finish());
    yield;
  }
  return shards;
}

/** The postings in a shard of the term with this UTF-8 `name`. */
export function unpackPostings(shard: Uint8Array, name: Uint8Array): Postings | undefined {
  for (const reader = new ByteReader(shard); !reader.done; reader.skipChunk()) {
    if (reader.chunkIs(name)) return unpackList(reader.chunk());
  }
  return undefined;
}

/**
 * A posting is stored as twice the gap from the previous document. If the count is above 1, that number is odd and the
 * count follows.
 */
function eachNumber(postings: Postings, visit: (number: number) => void): void {
  let previous = 0;
  eachPosting(postings, (document, count) => {
    visit((document - previous) * 2 + (count > 1 ? 1 : 0));
    if (count > 1) visit(count);
    previous = document;
  });
}

function sizeOf(postings: Postings): number {
  let bytes = 0;
  eachNumber(postings, (number) => {
    bytes += widthOf(number);
  });
  return bytes;
}

function unpackList(bytes: Uint8Array): Postings {
  const postings: Postings = [];
  let document = 0;
  for (const reader = new ByteReader(bytes); !reader.done; ) {
    const gap = reader.number();
    document += gap >>> 1;
    postings.push(document, gap & 1 ? reader.number() : 1);
  }
  return postings;
}
