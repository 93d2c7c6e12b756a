import type { UserChanges } from '../api/changes.js';
import type { JobHandler } from '../jobs/queue.js';
import type { UserRef } from '../runtime.js';

export const changeJobs: JobHandler[] = [];

export const userChanges = (_ref: UserRef): UserChanges => ({});
