// Mastra's memory. By default through Memory, with `lastMessages` as long as the tail. Tuned, straight through its
// storage and with no count of the whole thread: PostgreSQL has an option for that, and libSQL needs the tail's date.
import { LibSQLStore } from '@mastra/libsql';
import { Memory } from '@mastra/memory';
import { PostgresStore } from '@mastra/pg';
import { TAIL, timeAt } from '../harness/workload.mjs';

const threadId = 'chat';
const resourceId = 'alice';

function toMessage({ n, role, content: text }) {
  const content = { format: 2, parts: [{ type: 'text', text }] };
  return { id: `message-${n}`, threadId, resourceId, role, createdAt: new Date(timeAt(n)), content };
}

async function openStorage(db, url) {
  if (db === 'postgres') {
    const storage = new PostgresStore({ id: 'bench', connectionString: url });
    await storage.init();
    return { storage, durability: async () => (await storage.db.one('show synchronous_commit')).synchronous_commit };
  }
  const storage = new LibSQLStore({ id: 'bench', url: `file:${url}` });
  await storage.init();
  // The client reuses the connection that it released last, so calls made one at a time all get this one.
  await storage.client.execute('pragma synchronous = full');
  return { storage, durability: async () => (await storage.client.execute('pragma synchronous')).rows[0].synchronous };
}

export async function openStore({ db, url, tuned }) {
  const { storage, durability } = await openStorage(db, url);
  const memory = new Memory({ storage, options: { lastMessages: TAIL } });
  await memory.createThread({ threadId, resourceId });
  const store = await storage.getStore('memory');
  let size = 0;

  function list() {
    const page = { threadId, perPage: TAIL, orderBy: { field: 'createdAt', direction: 'DESC' }, includeTotal: false };
    const filter = db === 'sqlite' ? { dateRange: { start: new Date(timeAt(size - TAIL)) } } : undefined;
    return store.listMessages({ ...page, filter });
  }

  function texts({ messages }) {
    return (tuned ? messages.toReversed() : messages).map(({ content }) => content.parts[0].text);
  }

  return {
    async fill(turns, total) {
      for (const turn of turns) await store.saveMessages({ messages: turn.map(toMessage) });
      size = total;
    },
    loads: { messages: { read: tuned ? list : () => memory.recall({ threadId, resourceId }), texts } },
    append(message) {
      size++;
      return (tuned ? store : memory).saveMessages({ messages: [toMessage(message)] });
    },
    durability,
    close: () => storage.close(),
  };
}
