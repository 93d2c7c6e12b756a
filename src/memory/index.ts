import type { SessionMemory, UserMemory } from '../api/memory.js';
import { greatest, type Query, run } from '../db/query.js';
import type { JobHandler } from '../jobs/queue.js';
import { isSession, type SessionRow } from '../log/session-row.js';
import type { Runtime, SessionRef, UserRef } from '../runtime.js';

export const memoryJobs: JobHandler[] = [];

/** Events from `first` to the head were written. With `skip`, they are recorded as skipped. */
export function* scheduleExtraction(
  _runtime: Runtime,
  _session: SessionRow,
  _written: { first: number; skip: boolean },
): Query<void> {}

/** Drives the extraction cursor to at least `through`, with this process's extractor, or throws. */
export async function extractThrough(_ref: SessionRef, _through: number, _signal: AbortSignal): Promise<void> {}

/**
 * Asked under the session's lock before a summary becomes final: whether the cursor has reached `through`. Where there
 * is nothing to wait for (the app does not extract, the session is a background one, or the rest is recorded as
 * skipped) it moves the cursor there, recording what it passes as skipped.
 */
export function* settleExtraction(session: SessionRow, through: number): Query<boolean> {
  if (session.extracts) return session.extracted_through >= through;
  yield* run`
    update sessions set extracted_through = ${greatest(session.extracted_through, through)} where ${isSession(session)}`;
  return true;
}

/** These events no longer say what they did: retract what only they support. */
export function* withdrawSources(
  _session: SessionRow,
  _range: { first: number; last: number },
  _now: number,
): Query<void> {}

/** The event at `seq` has other content: move the cursor back before it. */
export function* rereadFrom(_session: SessionRow, _seq: number, _now: number): Query<void> {}

/** The child has its parent's cursor; give it the rest of what extraction keeps. */
export function* forkExtraction(_runtime: Runtime, _parent: SessionRow, _child: SessionRow): Query<void> {}

/** What is known of the user, for the opening of an epoch. */
export function* profileNotes(_runtime: Runtime, _session: SessionRow, _maxTokens: number): Query<string | null> {
  return null;
}

export const userMemory = (_ref: UserRef): UserMemory => ({});
export const sessionMemory = (_ref: SessionRef): SessionMemory => ({});
