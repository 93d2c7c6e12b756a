import { atOnce, type Steps } from '../../base/pace.js';
import { tellsTime } from './dates.js';
import { isStemTerm } from './stems.js';
import { isStopTerm, visitingTokens } from './terms.js';

/** The searchable text of an event or a memory, with its time and author. */
export interface Passage {
  /** For a memory, its id. */
  seq: number;
  at: number;
  author: string;
  byUser: boolean;
  text: string;
  /** Found like the text, but not shown: a memory's key. */
  keywords?: string | undefined;
}

/** All that ranking knows of a passage besides its terms. */
export interface Document extends Omit<Passage, 'text' | 'keywords'> {
  /** The number of terms, not counting stop words. */
  length: number;
  /** It ends in a question, so the next passage is likely its answer. */
  asks: boolean;
  tellsTime: boolean;
}

/** Consecutive documents. Stored ones are decoded only as they are asked for. */
export interface Documents {
  length: number;
  /** The sum of their lengths. */
  terms: number;
  at(index: number): Document;
}

export function listed(list: readonly Document[]): Documents {
  const terms = list.reduce((sum, { length }) => sum + length, 0);
  return { length: list.length, terms, at: (index) => list[index] as Document };
}

export function listOf(documents: Documents): Document[] {
  return Array.from({ length: documents.length }, (_, index) => documents.at(index));
}

export function documentOf({ seq, at, author, byUser, text }: Passage, length: number): Document {
  return { seq, at, author, byUser, length, asks: /[?？]/.test(text.slice(-100)), tellsTime: tellsTime(text) };
}

/** A flat list of pairs: the index of a document in its block, and how often the term occurs in that document. */
export type Postings = number[];

/**
 * The inverted index of consecutive passages of one session. When read from the database, it holds only the query's
 * terms.
 */
export interface Block {
  documents: Documents;
  postings: Map<string, Postings>;
}

/** One session's blocks, in order. Each memory forms a thread of its own, with no session. */
export interface Thread {
  session?: number;
  blocks: Block[];
}

export function addOccurrences(postings: Block['postings'], term: string, document: number, count: number): void {
  const list = postings.get(term);
  if (!list) postings.set(term, [document, count]);
  else if (list[list.length - 2] !== document) list.push(document, count);
  else list[list.length - 1] = (list[list.length - 1] as number) + count;
}

/** Calls `found` for each occurrence of a term, in order, and returns the passages' documents. */
export function* analysing(
  passages: readonly Passage[],
  found: (term: string, document: number) => void,
): Steps<Document[]> {
  const lengths = passages.map(() => 0);
  const texts = passages.map(({ text, keywords }) => (keywords ? `${text}\n${keywords}` : text));
  yield* visitingTokens(texts, ({ terms }, index) => {
    for (const term of terms) {
      found(term, index);
      if (!isStopTerm(term) && !isStemTerm(term)) (lengths[index] as number)++;
    }
  });
  return passages.map((passage, index) => documentOf(passage, lengths[index] as number));
}

export function blockOf(passages: readonly Passage[], only?: ReadonlySet<string>): Block {
  return atOnce(buildingBlock(passages, only));
}

/** With `only`, the block keeps the postings of those terms alone. */
export function* buildingBlock(passages: readonly Passage[], only?: ReadonlySet<string>): Steps<Block> {
  const postings: Block['postings'] = new Map();
  const documents = yield* analysing(passages, (term, document) => {
    if (!only || only.has(term)) addOccurrences(postings, term, document, 1);
  });
  return { documents: listed(documents), postings };
}

/** A number of documents, and the sum of their lengths. */
export interface Size {
  documents: number;
  terms: number;
}

/** How far a document's score reaches to either side of it. */
const REACH = 2;

/**
 * The documents in order. Unless it is whole, it has only those within `REACH` of a match and the first of each thread. So a
 * match and its neighbours have adjacent indexes, and the work of ranking grows with the matches, not with the history.
 */
export interface Corpus {
  documents: Document[];
  /** For each document, the index of its thread. */
  threadOf: number[];
  threads: { session: number | undefined; terms: number }[];
  postings: Map<string, Postings>;
  /** Of all that is searched, with the documents and threads that are left out above. */
  total: Size & { threads: number };
}

/** What another form of a word counts for, where the word itself counts for 1. */
const VARIANT_SHARE = 0.5;

/** A block's postings of `term`. A document that has only one of its `variants` counts for less. */
function postingsOf({ postings }: Block, term: string, variants: readonly string[] | undefined): Postings {
  const own = postings.get(term) ?? [];
  if (!variants?.some((variant) => postings.has(variant))) return own;
  const counts = new Map<number, number>();
  const raise = (document: number, count: number) => counts.set(document, Math.max(count, counts.get(document) ?? 0));
  eachPosting(own, raise);
  for (const variant of variants) {
    eachPosting(postings.get(variant) ?? [], (document, count) => raise(document, count * VARIANT_SHARE));
  }
  return [...counts].sort(([a], [b]) => a - b).flat();
}

/** A thread's postings of `term`, with its documents numbered through all of its blocks. */
function postingsIn(blocks: readonly Block[], term: string, variants: readonly string[] | undefined): Postings {
  if (blocks.length === 1) return postingsOf(blocks[0] as Block, term, variants);
  const postings: Postings = [];
  let offset = 0;
  for (const block of blocks) {
    eachPosting(postingsOf(block, term, variants), (document, count) => postings.push(offset + document, count));
    offset += block.documents.length;
  }
  return postings;
}

export interface CorpusOptions {
  /** Whether to keep every document, as is needed to find one by its time or its meaning. It is true by default. */
  isWhole?: boolean;
  /** Memories that are searched but were not read, since they have none of the terms. */
  unread?: Size;
}

export function corpusOf(
  threads: readonly Thread[],
  terms: readonly string[],
  variants?: Map<string, string[]>,
  { isWhole = true, unread = { documents: 0, terms: 0 } }: CorpusOptions = {},
): Corpus {
  const total = { ...unread, threads: threads.length + unread.documents };
  const joined = terms.map((): Postings => []);
  const postings = new Map(terms.map((term, index) => [term, joined[index] as Postings]));
  const corpus: Corpus = { documents: [], threadOf: [], threads: [], postings, total };
  // For each document of the current thread: first whether it is kept, and then its index in the corpus.
  let places = new Uint32Array(0);

  for (const [thread, { session, blocks }] of threads.entries()) {
    const count = blocks.reduce((sum, { documents }) => sum + documents.length, 0);
    const length = blocks.reduce((sum, { documents }) => sum + documents.terms, 0);
    total.documents += count;
    total.terms += length;
    corpus.threads.push({ session, terms: length });

    if (places.length < count) places = new Uint32Array(2 * count);
    places.fill(Number(isWhole), 0, count)[0] = 1;
    const lists = terms.map((term) => postingsIn(blocks, term, variants?.get(term)));
    for (const list of lists) markAround(places, list);
    addMarked(corpus, thread, blocks, places);
    for (const [index, list] of lists.entries()) {
      eachPosting(list, (document, uses) => joined[index]?.push(places[document] as number, uses));
    }
  }
  return corpus;
}

function markAround(places: Uint32Array, postings: Postings): void {
  for (let index = 0; index < postings.length; index += 2) {
    const match = postings[index] as number;
    for (let near = Math.max(0, match - REACH); near <= match + REACH; near++) places[near] = 1;
  }
}

function addMarked(corpus: Corpus, thread: number, blocks: readonly Block[], places: Uint32Array): void {
  let place = 0;
  for (const { documents } of blocks) {
    for (let index = 0, { length } = documents; index < length; index++, place++) {
      if (places[place] === 0) continue;
      places[place] = corpus.documents.push(documents.at(index)) - 1;
      corpus.threadOf.push(thread);
    }
  }
}

export function eachPosting(postings: Postings, visit: (document: number, count: number) => void): void {
  for (let index = 0; index < postings.length; index += 2) visit(postings[index] ?? 0, postings[index + 1] ?? 0);
}
