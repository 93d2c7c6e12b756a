import type { KeepJobs } from '../../api/jobs.js';
import { abortSignal, boolean, id, options, timeout } from '../../base/check.js';
import { nothing, run, sql } from '../../storage/db/query.js';
import type { JobHandler } from '../../storage/jobs/queue.js';
import type { AppRef, Runtime } from '../../storage/runtime.js';
import { findUser, inGroup } from '../../storage/users.js';
import { jobsOptions, listJobs } from './list.js';
import { runWorker, type WorkerRun } from './worker.js';

const drainOptions = options({ user: id, timeout, everyApp: boolean, dueOnly: boolean });
const workOptions = options({ signal: abortSignal, everyApp: boolean });
const retryOptions = options({ user: id });

/** Runs a worker until it finishes, `signal` aborts or the store is closed. `close()` waits for it. */
export async function runUntilClosed(
  runtime: Runtime,
  handlers: JobHandler[],
  worker: Omit<WorkerRun, 'stop'>,
  signal?: AbortSignal,
): Promise<void> {
  if (signal?.aborted) return;
  const controller = new AbortController();
  const done = runWorker(runtime, handlers, { ...worker, stop: controller.signal });
  const stop = (): Promise<void> => {
    controller.abort();
    return done.catch(() => undefined);
  };
  runtime.onClose.add(stop);
  signal?.addEventListener('abort', stop);
  try {
    await done;
  } finally {
    runtime.onClose.delete(stop);
    signal?.removeEventListener('abort', stop);
  }
}

export function jobMethods(ref: AppRef, handlers: JobHandler[]): KeepJobs {
  const { runtime } = ref;
  /** The root of the user's group. An unknown user gives -1, which matches no job. */
  async function rootOfUser(user: string | undefined): Promise<number | undefined> {
    return user === undefined ? undefined : ((await runtime.db.read(() => findUser({ ...ref, user })))?.root ?? -1);
  }

  return {
    async drain(given) {
      const { user, timeout, everyApp, dueOnly } = drainOptions(given, 'options');
      const worker = { drain: true, dueOnly, foreground: true, everyApp, root: await rootOfUser(user) };
      await runUntilClosed(runtime, handlers, worker, timeout === undefined ? undefined : AbortSignal.timeout(timeout));
    },
    async work(given) {
      const { signal, everyApp } = workOptions(given, 'options');
      if (!runtime.closing.aborted) await runUntilClosed(runtime, handlers, { foreground: true, everyApp }, signal);
    },
    async jobs(given) {
      const checked = jobsOptions(given, 'options');
      return runtime.db.read(() => listJobs(ref, checked));
    },
    async retryJobs(given) {
      const root = await rootOfUser(retryOptions(given, 'options').user);
      await runtime.db.write(
        () => run`
          update jobs set due_at = ${runtime.now()}
          where app = (select id from apps where name = ${ref.app}) and attempts > 0 and lease is null
            ${root === undefined ? nothing : sql`and owner ${inGroup(root)}`}`,
      );
      runtime.wake();
    },
  };
}
