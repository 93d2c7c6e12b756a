import type { ExportRecord } from '../api/archive.js';
import type { Database } from '../db/database.js';
import { all } from '../db/query.js';
import { inGroup } from '../identity/users.js';
import type { SessionKey } from '../runtime.js';
import { userValues } from '../state/shared-state.js';
import { encode } from '../values/codec.js';
import { toRecord } from './records/shape.js';
import { userStateShape } from './records/user.js';

/** The group's sessions, oldest first. */
export async function* sessionsOf(db: Database, root: number): AsyncGenerator<SessionKey> {
  for (let after: number | undefined = 0; after !== undefined; ) {
    const last: number = after;
    const page: SessionKey[] = await db.read(
      () =>
        all<SessionKey>`select owner, id from sessions where owner ${inGroup(root)} and id > ${last} order by id limit 500`,
    );
    yield* page;
    after = page.at(-1)?.id;
  }
}

/** What belongs to the group and to none of its sessions. */
export async function* userRecords(db: Database, root: number): AsyncGenerator<ExportRecord> {
  for (const [key, value] of Object.entries(await db.read(() => userValues(root)))) {
    yield toRecord(userStateShape, { key: JSON.stringify(key), value: encode(value, key) });
  }
}
