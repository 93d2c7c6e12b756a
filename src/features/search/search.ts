import type { SearchHit, SearchOptions } from '../../api/search.js';
import { flatMapping, type Steps } from '../../base/pace.js';
import { pathOf } from '../../storage/branch.js';
import { inSlices } from '../../storage/db/in-slices.js';
import { all, among, type Query, sql, together } from '../../storage/db/query.js';
import { isShown, readSources } from '../../storage/memories.js';
import type { UserRef } from '../../storage/runtime.js';
import { findUser, inGroup } from '../../storage/users.js';
import { excerptOf } from './excerpt.js';
import { type EventPassage, readPassages, type Source, sourceColumns } from './passages.js';
import type { Ranked } from './rank.js';
import { type Ranking, runSearch, type Searched } from './run-search.js';

const DEFAULT_HITS = 10;

export function search(ref: UserRef, query: string, options: SearchOptions): Promise<SearchHit[]> {
  const { limit = DEFAULT_HITS, session, ...time } = options;
  return runSearch(ref.runtime, { query, limit, time, select: () => select(ref, session), read: readHits });
}

function* select(ref: UserRef, session: string | undefined): Query<Searched | undefined> {
  const user = yield* findUser(ref);
  if (!user) return undefined;
  const { root } = user;
  const sessions = yield* all<Source>`
    select ${sourceColumns} from sessions where owner ${inGroup(root)}
      and ${session === undefined ? sql`kind <> 'background'` : sql`name = ${session}`}
    order by id`;
  return { root, sessions, memories: session === undefined ? isShown(root) : undefined };
}

/** Reads the hits' texts from the log. The index holds no text, so it can never show an erased event. */
function* readHits({ ranked, terms, sessions, memories }: Ranking): Query<SearchHit[]> {
  const seqsIn = (session: number | undefined): number[] =>
    ranked.filter((hit) => hit.session === session).map(({ document }) => document.seq);
  const origins = [...new Set(ranked.flatMap(({ session = 0 }) => sessions.get(session) ?? []))];
  const [sourcesOf, ...passages] = yield* together(
    readSources(seqsIn(undefined)),
    ...origins.map((origin) => readPassages(origin, sql`seq ${among(seqsIn(origin.id))}`)),
  );

  function* hitOf({ session, document: { seq, at }, score }: Ranked): Steps<SearchHit[]> {
    if (session === undefined) {
      const text = yield* excerptOf(memories.get(seq)?.text ?? '', terms);
      return [{ kind: 'memory', id: String(seq), sources: sourcesOf(seq), text, score, at }];
    }
    const origin = origins.findIndex(({ id }) => id === session);
    const passage = passages[origin]?.find((each) => each.seq === seq);
    return passage ? [yield* eventHit(origins[origin] as Source, passage, score, terms)] : [];
  }
  return yield* inSlices(flatMapping(ranked, hitOf));
}

function* eventHit(session: Source, passage: EventPassage, score: number, terms: readonly string[]): Steps<SearchHit> {
  const { seq, at, role, author, branch, text } = passage;
  return {
    kind: 'event',
    text: yield* excerptOf(text, terms),
    score,
    at,
    session: session.name,
    seq,
    role,
    ...(author && { author }),
    ...(branch && { branch: pathOf(branch) }),
  };
}
