// Turnkeep with its defaults. It always syncs its commits: there is no setting to check.
import { open } from '../../dist/index.js';
import { chatMessage, TAIL } from '../harness/workload.mjs';

/** Writes each turn, and compacts all of it but the tail with the built-in digest. */
export async function fillSession(session, turns) {
  for (const turn of turns) {
    const { head } = await session.append(turn.map(chatMessage));
    await session.compact({ through: head - TAIL });
  }
}

const contents = (events) => events.map(({ message }) => message.content);

export async function openStore({ url, writing }) {
  // A store that is only read runs no worker, which would still be indexing while others are measured.
  const keep = await open(url, { background: writing });
  const fresh = () => keep.user('alice').session('chat');
  const session = await fresh();
  return {
    async fill(turns) {
      await fillSession(session, turns);
      await session.context();
      if (writing) await keep.drain();
    },
    loads: {
      context: {
        read: async () => (await fresh()).context(),
        texts: ({ messages }) => messages.map(({ content }) => content),
      },
      window: { read: async () => (await fresh()).window(), texts: ({ events }) => contents(events) },
    },
    newest: async () => contents((await session.events({ order: 'desc', limit: TAIL })).items).reverse(),
    append: (message) => session.append([chatMessage(message)]),
    settle: () => keep.drain(),
    close: () => keep.close(),
  };
}
