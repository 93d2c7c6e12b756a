import { ofSession } from './log.js';
import type { Table } from './table.js';

const memories: Table = {
  name: 'memories',
  columns: {
    id: 'serial',
    owner: 'int not null',
    key: 'text',
    text: 'text not null',
    // 1 for what the user's profile and search show; 0 for a statement that a later one superseded.
    current: 'int not null',
    at: 'int not null',
  },
  indexes: [{ name: 'current', on: ['owner', 'current', 'id'] }],
};

/** Ranges that the extraction cursor passed without reading them. */
const skips: Table = {
  name: 'skips',
  columns: { ...ofSession, first: 'int not null', last: 'int not null', reason: 'text not null' },
  key: ['owner', 'session', 'last'],
  narrow: true,
};

export const memoryTables = [memories, skips];
