// LangGraph's checkpoint savers, called without a graph. By default a checkpoint holds the whole list of LangChain
// messages, as MessagesAnnotation makes it. Tuned, it holds only the tail, as plain objects.
import { AIMessage, HumanMessage } from '@langchain/core/messages';
import { emptyCheckpoint, uuid6 } from '@langchain/langgraph-checkpoint';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import { openSqlite } from '../contenders/floor.mjs';
import { chatMessage, TAIL } from '../harness/workload.mjs';

const THREAD = { configurable: { thread_id: 'chat', checkpoint_ns: '' } };

const langChainMessage = ({ n, role, content }) =>
  new (role === 'user' ? HumanMessage : AIMessage)({ id: `message-${n}`, content });

async function openSaver(db, url) {
  if (db === 'sqlite') {
    // The saver's own driver, in the build that Turnkeep and the floor use.
    const connection = openSqlite(url);
    const durability = () => connection.pragma('synchronous', { simple: true });
    return { saver: new SqliteSaver(connection), durability, close: () => connection.close() };
  }
  const saver = PostgresSaver.fromConnString(url);
  await saver.setup();
  const durability = async () => (await saver.pool.query('show synchronous_commit')).rows[0].synchronous_commit;
  return { saver, durability, close: () => saver.end() };
}

export async function openStore({ db, url, tuned }) {
  const { saver, durability, close } = await openSaver(db, url);
  let config = THREAD;
  let messages = [];
  let step = 0;

  async function add(added) {
    messages = tuned
      ? [...messages, ...added.map(chatMessage)].slice(-TAIL)
      : [...messages, ...added.map(langChainMessage)];
    const versions = { messages: ++step };
    const checkpoint = {
      ...emptyCheckpoint(),
      id: uuid6(step),
      channel_values: { messages },
      channel_versions: versions,
    };
    config = await saver.put(config, checkpoint, { source: 'loop', step, parents: {} }, versions);
  }

  return {
    async fill(turns) {
      for (const turn of turns) await add(turn);
    },
    loads: {
      checkpoint: {
        read: () => saver.getTuple(THREAD),
        texts: ({ checkpoint }) => checkpoint.channel_values.messages.map(({ content }) => content),
      },
    },
    append: (message) => add([message]),
    durability,
    close,
  };
}
