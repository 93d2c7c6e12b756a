import type { PostgresOptions } from '../db/connect.js';
import type { IdentityOptions } from './identity.js';
import type { ModelOptions } from './models.js';
import type { Embedder } from './search.js';

export interface OpenOptions extends ModelOptions, IdentityOptions {
  /** The tenant. `default` by default. */
  app?: string;
  embedder?: Embedder;
  /** With `false`, work runs only in `drain()` or when a call needs it. */
  background?: boolean;
  /** With `false`, an older schema fails with `MIGRATION_NEEDED`. */
  migrate?: boolean;
  postgres?: PostgresOptions;
  clock?: () => number;
  /** Hears of failures that no caller does: a background job's, or a model's while the digest stood in. */
  onError?: (error: unknown) => void;
}
