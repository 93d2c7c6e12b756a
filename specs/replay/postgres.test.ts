import { describe } from 'vitest';
import { hasPostgres, postgres } from '../../test/support/databases.js';
import { replayOn } from './replay.js';

describe.runIf(hasPostgres)('PostgreSQL', () => replayOn(postgres));
