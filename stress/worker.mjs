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

const sessionOf = (user, id) => keep.user(user).session(id, { budget: 1500 });

/** The appends are made at once, so that they share a commit. */
async function append({ name, user, appendTo }) {
  const sessions = await Promise.all(appendTo.map((id) => sessionOf(user, id)));
  const messages = ['user', 'assistant'].map((role) => ({ role, content: `${name} ${'and so on '.repeat(8)}` }));
  const results = await Promise.all(sessions.map((session) => session.append(messages, { key: name })));
  return Object.fromEntries(results.map(({ head }, index) => [appendTo[index], head]));
}

async function perform(operation) {
  const { kind, name, user, scope } = operation;
  keep ??= await open(process.argv[2], { summarizer, onError, postgres: { poolSize: 3 } });
  if (kind === 'append') return append(operation);
  const session = await sessionOf(user, operation.session);
  if (kind === 'set') await { session, user: keep.user(user), app: keep }[scope].state.set({ [name]: true });
  else await session[kind]({ timeout: 1000 });
}

process.on('message', (operation) => {
  perform(operation).then(
    (heads) => process.send({ heads }),
    (error) => process.send(error.code === 'UNAVAILABLE' ? { unavailable: true } : { fault: error.stack }),
  );
});
process.on('disconnect', () => process.exit());
process.send({ ready: true });
