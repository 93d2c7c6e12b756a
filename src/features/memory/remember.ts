import type { Memory, MemorySource, RememberOptions } from '../../api/memory.js';
import { describe } from '../../base/check.js';
import { decode } from '../../base/codec.js';
import { TurnkeepError } from '../../base/errors.js';
import { all, one, only, type Query, sql, together } from '../../storage/db/query.js';
import { describeMemories, hashOfText, type MemoryRow } from '../../storage/memories.js';
import type { Runtime, UserRef } from '../../storage/runtime.js';
import { inSession, lockSession, type SessionRow } from '../../storage/sessions.js';
import { findUser, inGroup, lockUser } from '../../storage/users.js';
import { latestUnder, publish } from './current.js';
import { addEvidence, evidenceFor, type Place } from './evidence.js';
import { inheritPin, setPin } from './pins.js';
import { momentAfter } from './stated-at.js';
import { addStatement, type Statement } from './statements.js';

const NO_EVENT = { session: 0, seq: 0 };

/**
 * The place of a statement made now. It sorts after every statement that it has to override, even one from a clock that
 * ran ahead.
 */
function* placeNow(runtime: Runtime, owner: number, { text, key }: Statement, corrected = 0): Query<Place> {
  const withText = sql`memories where owner = ${owner} and hash = ${hashOfText(text)}`;
  const rivals = yield* together(
    all<{ id: number }>`select id from ${withText}`,
    // For a plain `union`, SQLite would read all of the owner's memories, to have their keys in order.
    latestUnder(owner, sql`select key from ${withText} union all select cast(${key} as text)`),
  );
  const evidence = yield* evidenceFor([corrected, ...rivals.flat().map(({ id }) => id)]);
  return { ...NO_EVENT, ...(yield* momentAfter(owner, runtime.now(), evidence)) };
}

function* readMemory(id: number): Query<Memory> {
  const row = yield* only<MemoryRow>`select * from memories where id = ${id}`;
  return (yield* describeMemories([row]))(row);
}

function* lockSource(ref: UserRef, { session: name, seq }: MemorySource): Query<SessionRow> {
  const root = (yield* findUser(ref))?.root ?? 0;
  const key = yield* one<{ owner: number; id: number }>`
    select owner, id from sessions where owner ${inGroup(root)} and name = ${name}`;
  if (!key) throw new TurnkeepError('NOT_FOUND', `The user has no session ${describe(name)}`);
  const session = yield* lockSession(key);
  if (session.kind === 'background') throw new TurnkeepError('CONFLICT', 'A background session feeds no memories');
  if (yield* one`select 1 from events where ${inSession(key)} and hidden_at = 0 and seq = ${seq} and erased = 0`) {
    return session;
  }
  throw new TurnkeepError('NOT_FOUND', `The session has no live event ${seq}`);
}

/**
 * Stores a memory. It belongs to the owner of its source session or, without a source, to the root of the user's group.
 */
export function* remember(
  ref: UserRef,
  statement: Statement,
  { source, pin }: Pick<RememberOptions, 'source' | 'pin'>,
): Query<{ root: number; memory: Memory }> {
  const session = source && (yield* lockSource(ref, source));
  const { app, root } = yield* lockUser(ref);
  const owner = session?.owner ?? root;
  const place = yield* placeNow(ref.runtime, owner, statement);
  const event = source && session && { session: session.id, seq: source.seq };
  const { id } = yield* addStatement(owner, statement, [{ ...place, ...event }]);
  yield* pin === undefined ? inheritPin(owner, id, []) : setPin(owner, id, pin);
  yield* publish(ref.runtime, { app, owner }, [id]);
  return { root, memory: yield* readMemory(id) };
}

/** Replaces a current memory by one with new text and the same key. The memory's group must be locked. */
export function* correct(runtime: Runtime, app: number, memory: MemoryRow, text: string): Query<Memory> {
  const { owner, key } = memory;
  if (!memory.current) throw new TurnkeepError('CONFLICT', `Memory ${memory.id} is no longer current`);
  if (text === decode(memory.text)) return yield* readMemory(memory.id);

  const place = yield* placeNow(runtime, owner, { text, key }, memory.id);
  const { id } = yield* addStatement(owner, { text, key }, [place], memory.id);
  yield* addEvidence(owner, { ...place, memory: memory.id, stance: 'retracts', successor: id });
  yield* inheritPin(owner, id, [memory.id]);
  yield* publish(runtime, { app, owner }, [id, memory.id]);
  return yield* readMemory(id);
}
