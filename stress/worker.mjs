// One of the eight. It performs each operation that it is sent, and answers once the library has.
import { setTimeout as sleep } from 'node:timers/promises';
import { open } from '../dist/index.js';

async function summarizer({ events }) {
  await sleep(10);
  return `The conversation up to event ${events.at(-1).seq}.`;
}

function onError(error) {
  if (error.code !== 'UNAVAILABLE') process.send({ fault: `in the background: ${error.stack}` });
}

let keep;

async function perform({ kind, name, user, session: id, scope }) {
  keep ??= await open(process.argv[2], { summarizer, onError, postgres: { poolSize: 3 } });
  const session = await keep.user(user).session(id, { budget: 1500 });
  if (kind === 'append') {
    const messages = ['user', 'assistant'].map((role) => ({ role, content: `${name} ${'and so on '.repeat(8)}` }));
    return (await session.append(messages, { key: name })).head;
  }
  if (kind === 'set') await { session, user: keep.user(user), app: keep }[scope].state.set({ [name]: true });
  else await session[kind]({ timeout: 1000 });
}

process.on('message', (operation) => {
  perform(operation).then(
    (head) => process.send({ head }),
    (error) => process.send(error.code === 'UNAVAILABLE' ? { unavailable: true } : { fault: error.stack }),
  );
});
process.on('disconnect', () => process.exit());
process.send({ ready: true });
