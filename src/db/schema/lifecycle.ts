import type { Table } from './table.js';

export const lifecycleTables: Table[] = [];
