import type { Table } from './table.js';

export const identityTables: Table[] = [];
