import type { Recalled } from '../../../api/recall.js';
import { flatMapping, type Steps } from '../../../base/pace.js';
import { inSpan } from '../../../base/tracing/span.js';
import { substanceOf } from '../../../formats/text/small-talk.js';
import { inSlices } from '../../../storage/db/in-slices.js';
import { all, type Query, sql, together } from '../../../storage/db/query.js';
import { isShown } from '../../../storage/memories.js';
import { OWN_SESSION, type RecallSettings } from '../../../storage/recalls.js';
import type { Runtime } from '../../../storage/runtime.js';
import { inSession } from '../../../storage/sessions.js';
import { inGroup } from '../../../storage/users.js';
import { type Quote, quoteOf, type Reader, readQuotable, readRoot } from '../../render/quotes.js';
import { type Source, sourceColumns } from '../../search/passages.js';
import type { Ranked } from '../../search/rank.js';
import { type Ranking, runSearch, type Searched } from '../../search/run-search.js';
import { likenessToBest } from './likeness.js';
import type { OpenRequest } from './request.js';
import { stretchOf } from './stretch.js';
import { subjectOf } from './subject.js';

const MAX_RANKED = 1000;
/** A hit that scores less than this share of the best one is noise. */
const MIN_SHARE_OF_BEST = 0.1;
/** The hits in the tail that are read. Most are shown already, but a preview or the next cut may leave one out. */
const MAX_IN_TAIL = 32;
const MAX_BYTES = 4 * 1024 * 1024;
const BATCH = 32;
/** Some hits will turn out to be shown already, or not worth their room, so about three times as much is read as could fit. */
const CHARACTERS_PER_TOKEN = 12;
/** What a line costs beside its text, for its number and speaker. */
const LINE_CHARACTERS = 30;
/** How much of a long text is quoted. The best hits get the most. */
const QUOTE = { best: 1000, least: 300 };
/** This many of the first hits count as the best, however far the very first is ahead. */
const BEST_HITS = 3;
/** The most that a hit gains for being like the best ones, as a share of its score. */
const LIKENESS_WEIGHT = 0.5;

function* select({ session }: Reader, { from }: RecallSettings, { first }: OpenRequest): Query<Searched> {
  const root = yield* readRoot(session);
  const own = { ...session, head: first - 1 };
  if (from === 'session') {
    const statedHere = sql`select memory from memory_evidence where ${inSession(session)} and live = 1 and stance = 'states'`;
    return { root, sessions: [own], memories: sql`${isShown(root)} and id in (${statedHere})` };
  }
  const others = yield* all<Source>`
    select ${sourceColumns} from sessions
    where owner ${inGroup(root)} and kind <> 'background' and id <> ${session.id} order by id`;
  return { root, sessions: [...others, own], memories: isShown(root) };
}

/** The hits that are worth reading, best first. */
function worthReading({ session }: Reader, { cut }: OpenRequest, ranked: Ranked[]): Ranked[] {
  const isInTail = (hit: Ranked): boolean => hit.session === session.id && hit.document.seq > cut;
  const least = (ranked[0]?.score ?? 0) * MIN_SHARE_OF_BEST;
  let inTail = 0;
  return ranked.filter((hit) => hit.score >= least && (!isInTail(hit) || inTail++ < MAX_IN_TAIL));
}

interface Candidate extends Quote {
  score: number;
  /** The size of its source. */
  bytes: number;
}

/** Quotes those of `hits` that the reader may recall. */
function* quoteHits(reader: Reader, ranking: Ranking, hits: Ranked[], tokens: number): Query<Candidate[]> {
  const { ranked, terms, sessions, memories } = ranking;
  const origins = [...new Set(hits.flatMap(({ session = 0 }) => sessions.get(session) ?? []))];
  const seqsIn = ({ id }: Source) => hits.flatMap(({ session, document }) => (session === id ? document.seq : []));
  const events = yield* together(...origins.map((origin) => readQuotable(reader, origin, seqsIn(origin))));

  const best = ranked.slice(0, BEST_HITS);
  function* quoting(hit: Ranked): Steps<Candidate[]> {
    const { session, score } = hit;
    const { seq, at } = hit.document;
    const share = best.includes(hit) ? 1 : score / (ranked[0]?.score || 1);
    const deserved = Math.max(QUOTE.least, Math.round(QUOTE.best * share ** 2));
    // One character for each token of the allowance leaves room for several quotes, however small that is.
    const length = Math.min(deserved, tokens);
    if (session === undefined) {
      const item: Recalled = { kind: 'memory', id: String(seq), at, text: memories.get(seq)?.text ?? '' };
      const stretch = yield* stretchOf(item.text, terms, length);
      return [{ ...quoteOf({ memory: seq, at, ...stretch }, item), score, bytes: 0 }];
    }
    const event = events[origins.findIndex(({ id }) => id === session)]?.get(seq);
    if (!event) return [];
    const { item, version, bytes } = event;
    const source = { session: session === reader.session.id ? OWN_SESSION : session, seq, version };
    const stretch = yield* stretchOf(item.text, terms, length);
    return [{ ...quoteOf({ ...source, ...stretch }, item), score, bytes }];
  }
  return yield* inSlices(flatMapping(hits, quoting));
}

/**
 * Orders candidates by what they give for their room. A match counts for more if it is like the best ones, and for less
 * if it is long or mostly pleasantries.
 */
function byWorth(candidates: Candidate[], { ranked, terms }: Ranking): Quote[] {
  const likeness = likenessToBest(
    candidates.map(({ item: { text }, score }) => ({ text, score })),
    terms,
  );
  const names = new Set(ranked.map(({ document }) => document.author));
  const worthOf = ({ score, item: { text } }: Candidate): number =>
    score * Math.sqrt((substanceOf(text, names) + 0.1) / (text.length + LINE_CHARACTERS));
  return candidates
    .map((candidate, index) => ({
      candidate,
      worth: worthOf(candidate) * (1 + LIKENESS_WEIGHT * (likeness[index] ?? 0)),
    }))
    .sort((a, b) => b.worth - a.worth)
    .map(({ candidate: { reference, item } }) => ({ reference, item }));
}

function* readCandidates(reader: Reader, ranking: Ranking, request: OpenRequest, tokens: number): Query<Quote[]> {
  const hits = worthReading(reader, request, ranking.ranked);
  const candidates: Candidate[] = [];
  let characters = tokens * CHARACTERS_PER_TOKEN;
  let bytes = MAX_BYTES;
  while (hits.length > 0 && characters > 0 && bytes > 0) {
    for (const candidate of yield* quoteHits(reader, ranking, hits.splice(0, BATCH), tokens)) {
      const { reference, item } = candidate;
      const isInTail = 'seq' in reference && reference.session === OWN_SESSION && reference.seq > request.cut;
      if (!isInTail) characters -= item.text.length;
      bytes -= candidate.bytes;
      if (bytes > 0) candidates.push(candidate);
    }
  }
  return byWorth(candidates, ranking);
}

/** The one search of a request: what could be recalled for it, best first. */
export function findCandidates(
  runtime: Runtime,
  reader: Reader,
  { request, settings, signal }: { request: OpenRequest; settings: RecallSettings; signal: AbortSignal },
): Promise<Quote[]> {
  const attributes = { 'gen_ai.operation.name': 'retrieval', 'turnkeep.recall.from': settings.from };
  return inSpan(
    () => ({ name: 'turnkeep.recall', attributes }),
    async (span) => {
      const candidates = await runSearch(runtime, {
        query: request.query,
        words: subjectOf(request.query),
        limit: MAX_RANKED,
        wantsNeighbours: true,
        signal,
        select: () => select(reader, settings, request),
        read: (ranking) => readCandidates(reader, ranking, request, settings.tokens),
      });
      span?.set({ 'turnkeep.recall.candidates': candidates.length });
      return candidates;
    },
  );
}
