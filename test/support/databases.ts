import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { inject } from 'vitest';

export interface TestDatabase {
  name: 'sqlite' | 'postgres';
  /** The URL of a new, empty database that other processes can open too. It is removed when the run ends. */
  create(): Promise<string>;
}

const { folder, postgres: server, prefix } = inject('storage');
const unique = () => randomBytes(6).toString('hex');

export const sqlite: TestDatabase = { name: 'sqlite', create: async () => join(folder, `${unique()}.db`) };

export const postgres: TestDatabase = {
  name: 'postgres',
  async create() {
    if (!server) throw new Error('There is no PostgreSQL to test against.');
    const url = new URL(server);
    url.searchParams.set('schema', prefix + unique());
    return url.href;
  },
};

export const hasPostgres = server !== undefined;

/** For `describe.each(databases)('… on $name', ({ create }) => …)`. */
export const databases: TestDatabase[] = hasPostgres ? [sqlite, postgres] : [sqlite];
