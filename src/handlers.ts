import { compactionJob } from './compaction/job.js';
import { identityJobs } from './identity/index.js';
import type { JobHandler } from './jobs/queue.js';
import { lifecycleJobs } from './lifecycle/index.js';
import { memoryJobs } from './memory/index.js';
import { searchJobs } from './search/index.js';

/** Every kind of background work. */
export const handlers: JobHandler[] = [compactionJob, ...memoryJobs, ...searchJobs, ...identityJobs, ...lifecycleJobs];
