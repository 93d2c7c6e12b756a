import { recordChangeAt } from '../../storage/commit.js';
import { all, among, noRowIn, type Query, run, sql } from '../../storage/db/query.js';
import type { MemoryRow } from '../../storage/memories.js';
import { lockGroup } from '../../storage/users.js';
import { memoryChange, recomputeCurrent } from './current.js';
import { addEvidence, type Evidence, evidenceFor, latestStatements } from './evidence.js';
import { deleteMemories } from './forget.js';

type Status = Pick<MemoryRow, 'id' | 'current'>;

/** The statuses of `memories` and of their rivals under the same keys. The plus keeps SQLite from an index on the owner. */
function statusOf(owner: number, memories: number[]): Query<Status[]> {
  return all<Status>`
    select id, current from memories where id in (
      select id from memories where +owner = ${owner} and id ${among(memories)}
      union all select id from memories
      where owner = ${owner} and key in (select key from memories where id ${among(memories)}))
    order by id`;
}

/** A session's age changes no fact: what it restated stays current, and what it contradicted stays superseded. */
function* keepStatuses(owner: number, before: Status[], evidence: Evidence[], sessions: number[]): Query<void> {
  const ids = before.map(({ id }) => id);
  const wasCurrent = new Set(before.flatMap(({ id, current }) => (current ? id : [])));
  const stated = latestStatements(evidence);
  const surviving = latestStatements(evidence.filter((row) => !sessions.includes(row.session)));

  yield* recomputeCurrent(owner, ids);
  for (const { id, current } of yield* statusOf(owner, ids)) {
    const [latest, source] = [stated.get(id), surviving.get(id)];
    if (!current && wasCurrent.has(id) && latest && source) {
      yield* addEvidence(owner, { ...source, at: latest.at, arrival: latest.arrival });
    }
  }
  yield* recomputeCurrent(owner, ids);
  for (const { id, current } of yield* statusOf(owner, ids)) {
    const source = surviving.get(id);
    if (!current || wasCurrent.has(id) || !source) continue;
    // This is how `correct()` retracts a memory, with no event as its source.
    const retraction = { session: 0, seq: 0, stance: 'retracts', successor: null } as const;
    yield* addEvidence(owner, { ...source, ...retraction, arrival: source.arrival + 1 });
  }
}

/**
 * Before retention erases some locked sessions of one owner: removes them as sources of memories, and deletes the
 * memories that nothing else states. An explicit erasure would delete them all.
 */
export function* expireSources(owner: number, sessions: number[], now: number): Query<void> {
  const theirs = sql`owner = ${owner} and session ${among(sessions)}`;
  const rows = yield* all<{ memory: number }>`select distinct memory from memory_evidence where ${theirs}`;
  const touched = rows.map(({ memory }) => memory);
  if (touched.length === 0) return;

  const root = yield* lockGroup(owner);
  const before = yield* statusOf(owner, touched);
  const evidence = yield* evidenceFor(before.map((memory) => memory.id));
  const statedElsewhere = sql`memory_evidence where memory = memories.id and stance = 'states' and not (session ${among(sessions)})`;
  const orphans =
    yield* all<MemoryRow>`select * from memories where id ${among(touched)} and ${noRowIn(statedElsewhere)}`;
  const deleted = orphans.length > 0 ? yield* deleteMemories(root, orphans) : [];
  yield* run`delete from memory_evidence where ${theirs}`;
  yield* keepStatuses(owner, before, evidence, sessions);
  const kept = yield* recomputeCurrent(
    owner,
    before.map((memory) => memory.id),
  );
  yield* recordChangeAt(now, owner, memoryChange([...new Set([...deleted, ...kept])]));
}
