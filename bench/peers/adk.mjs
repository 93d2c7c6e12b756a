// Google ADK's DatabaseSessionService. By default it loads every event. Tuned, it is asked for the newest ones only,
// has an index for that query, writes SQLite in WAL mode, and is kept from reloading the history on an append.
import { createEvent, DatabaseSessionService } from '@google/adk';
import { adkEvent, adkTexts, KEY } from '../contenders/adk-events.mjs';
import { TAIL } from '../harness/workload.mjs';

export async function openStore({ db, url, tuned }) {
  const service = new DatabaseSessionService(db === 'sqlite' ? `sqlite://${url}` : url);
  const session = await service.createSession(KEY);
  const { em } = service.orm;
  const execute = (text) => em.getConnection().execute(text);
  if (tuned) await execute('create index events_newest on events (app_name, user_id, session_id, timestamp)');
  if (tuned && db === 'sqlite') await execute('pragma journal_mode = wal');
  if (db === 'sqlite') await execute('pragma synchronous = full');

  const request = tuned ? { ...KEY, config: { numRecentEvents: TAIL } } : KEY;
  return {
    // The rows that appendEvent writes, through the same entity, but a turn at a time.
    async fill(turns) {
      for (const turn of turns) {
        const rows = turn.map((message) => {
          const eventData = createEvent(adkEvent(message));
          const { id, invocationId, timestamp } = eventData;
          return { ...KEY, id, invocationId, timestamp: new Date(timestamp), eventData };
        });
        await em.fork().insertMany('StorageEvent', rows);
      }
    },
    loads: { session: { read: () => service.getSession(request), texts: adkTexts } },
    append(message) {
      if (tuned) session.lastUpdateTime = Number.POSITIVE_INFINITY;
      return service.appendEvent({ session, event: createEvent(adkEvent(message, { live: true })) });
    },
    async durability() {
      const [row] = await execute(db === 'sqlite' ? 'select * from pragma_synchronous' : 'show synchronous_commit');
      return Object.values(row)[0];
    },
    close: () => service.orm.close(),
  };
}
