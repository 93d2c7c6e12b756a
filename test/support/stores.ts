import { databases } from './databases.js';
import { openKeep } from './keep.js';

/**
 * Every implementation of `Keep`, for tests that need only the public handles: `describe.each(stores)`.
 * A test that reopens its database, or looks inside it, uses `databases`.
 */
export const stores = databases.map(({ name, create }) => ({
  name,
  open: async (options = {}) => openKeep(await create(), options),
}));
