import { currentEpoch } from '../context/epochs.js';
import type { Query } from '../db/query.js';
import { enqueue, type JobKey, sessionJob } from '../jobs/queue.js';
import { ALL, type Branch, type ViewKey } from '../log/branch.js';
import type { SessionRow } from '../log/session-row.js';
import type { Runtime } from '../runtime.js';

export const COMPACT = 'compact';

/** A session is looked at each time it has grown by this share of its budget. */
const STRIDE = 1 / 16;

export function compactionOf(session: SessionRow, view: ViewKey): JobKey {
  return sessionJob(COMPACT, session, view);
}

/** After a write: has the background see whether a summary should be prepared. Returns whether it asked. */
export function* schedulePreparation(
  runtime: Runtime,
  session: SessionRow,
  { branch, tokensBefore }: { branch: Branch; tokensBefore: number },
): Query<boolean> {
  const stride = session.budget * STRIDE;
  const hasGrown = Math.floor(session.tokens / stride) > Math.floor(tokensBefore / stride);
  // The digest alone is quick enough to be made when it is needed.
  if (!hasGrown || !(runtime.summarizer || session.extracts)) return false;
  yield* enqueue(compactionOf(session, branch), runtime.now());
  if (yield* currentEpoch({ session, view: ALL })) yield* enqueue(compactionOf(session, ALL), runtime.now());
  return true;
}
