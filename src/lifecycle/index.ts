import type { KeepLifecycle, SessionLifecycle, UserLifecycle } from '../api/lifecycle.js';
import type { Query } from '../db/query.js';
import type { JobHandler } from '../jobs/queue.js';
import type { SessionRow } from '../log/session-row.js';
import type { AppRef, SessionRef, UserRef } from '../runtime.js';

export const lifecycleJobs: JobHandler[] = [];

/** The session's idle timeout was set or changed, or it was forked. */
export function* scheduleExpiry(_session: SessionRow, _now: number): Query<void> {}

/** The progress of the session's open tasks, for the opening of an epoch. */
export function* taskNotes(_session: SessionRow, _maxTokens: number, _now: number): Query<string | null> {
  return null;
}

export const keepLifecycle = (_ref: AppRef): KeepLifecycle => ({});
export const userLifecycle = (_ref: UserRef): UserLifecycle => ({});
export const sessionLifecycle = (_ref: SessionRef): SessionLifecycle => ({});
