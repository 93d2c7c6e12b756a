import type { Page } from '../../api/common.js';
import type { Job } from '../../api/jobs.js';
import { boolean, options } from '../../base/check.js';
import { cursor, DEFAULT_PAGE, pageLimit } from '../../base/page.js';
import { all, nothing, type Query, sql } from '../../storage/db/query.js';
import type { AppRef } from '../../storage/runtime.js';

/** A cursor is `skip_createdAt`: so many jobs after that time. The first release's plain offset counts from the start. */
export const jobsOptions = options({ cursor: cursor(1, 2), limit: pageLimit, failed: boolean });

interface JobRow {
  kind: string;
  user_name: string | null;
  session_name: string | null;
  created_at: number;
  due_at: number;
  lease: string | null;
  attempts: number;
  error: string | null;
}

export function* listJobs({ app, runtime }: AppRef, given: ReturnType<typeof jobsOptions>): Query<Page<Job>> {
  const { cursor: [skipped = 0, since = Number.MIN_SAFE_INTEGER] = [], limit = DEFAULT_PAGE, failed } = given;
  const skip = Math.max(0, skipped);
  const rows = yield* all<JobRow>`
    select j.kind, j.created_at, j.due_at, j.lease, j.attempts, j.error,
      (select name from users where id = j.owner) as user_name,
      (select name from sessions where id = j.session) as session_name
    from jobs j where j.app = (select id from apps where name = ${app}) and j.created_at >= ${since}
      ${failed === undefined ? nothing : failed ? sql`and j.attempts > 0` : sql`and j.attempts = 0`}
    order by j.created_at, j.owner, j.session, j.app, j.kind, j.topic limit ${limit + 1} offset ${skip}`;
  const now = runtime.now();
  const items = rows.slice(0, limit).map(
    (row): Job => ({
      kind: row.kind,
      ...(row.user_name !== null && { user: row.user_name }),
      ...(row.session_name !== null && { session: row.session_name }),
      createdAt: row.created_at,
      dueAt: row.due_at,
      // While a job is leased, `due_at` is the end of the lease.
      running: row.lease !== null && row.due_at > now,
      ...(row.due_at <= now && { overdue: now - row.due_at }),
      attempts: row.attempts,
      ...(row.error !== null && { error: JSON.parse(row.error) }),
    }),
  );
  const next = rows[limit]?.created_at;
  if (next === undefined) return { items };
  const first = rows.findIndex((row) => row.created_at === next);
  return { items, next: first > 0 ? `${limit - first}_${next}` : `${skip + limit}_${since}` };
}
