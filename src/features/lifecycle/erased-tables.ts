import { tables } from '../../storage/db/schema/index.js';

/* Tables are found by their columns, so that none is forgotten. Later ones refer to earlier ones, so they go first. */
const tablesWith = (column: string) => tables.filter(({ columns }) => column in columns).reverse();

export const userTables = tablesWith('owner');
/** Usage reports outlive their session: see `detachUsage`. */
export const sessionTables = tablesWith('session').filter(({ name }) => name !== 'model_usage');
