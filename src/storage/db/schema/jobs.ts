import { ofSession } from './log.js';
import type { Table } from './table.js';

/** `session` is 0 for a user's job, and `owner` too for an app's. */
const jobs: Table = {
  name: 'jobs',
  columns: {
    ...ofSession,
    app: 'int not null',
    kind: 'text not null',
    topic: 'text not null',
    created_at: 'int not null',
    // When a worker may take it: the time asked for, the end of a back-off, or the end of the lease.
    due_at: 'int not null',
    lease: 'text',
    // Set if the job was asked for again while it ran.
    again_at: 'int',
    attempts: 'int not null default 0',
    error: 'text',
    // The drain in which it last failed, which does not try it twice.
    failed_in: 'text',
  },
  key: ['owner', 'session', 'app', 'kind', 'topic'],
  narrow: true,
  indexes: [
    { name: 'due', on: ['kind', 'due_at'] },
    { name: 'created', on: ['created_at'] },
  ],
};

export const jobTables = [jobs];
