import { databases, postgres, sqlite } from './databases.js';
import { openKeep } from './keep.js';

/** The database behind the `http` store. With `TURNKEEP_TEST_HTTP=postgres`, `-t 'on .?http'` runs just those tests. */
const served = process.env.TURNKEEP_TEST_HTTP === 'postgres' ? postgres : sqlite;

/**
 * Every implementation of `Keep`, for tests that need only the public handles: `describe.each(stores)`.
 * A test that reopens its database, or looks inside it, uses `databases`.
 */
export const stores = [
  ...databases.map(({ name, create }) => ({ name, open: async (options = {}) => openKeep(await create(), options) })),
  {
    name: 'http',
    open: async (options = {}) => (await import('./service.js')).openOverHttp(await served.create(), options),
  },
];
