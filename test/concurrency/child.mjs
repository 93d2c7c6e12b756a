// A process with a store of its own, which does what its parent says. Its summariser and its clock are the parent's.
import { open } from '../../dist/index.js';

const { url, options, summarizes, time } = JSON.parse(process.argv[2]);
let now = time;
const answers = [];

function summarizer({ events }) {
  process.send({ summarize: events.map(({ seq }) => seq) });
  return new Promise((resolve) => answers.push(resolve));
}

const keep = await open(url, {
  background: false,
  ...options,
  ...(summarizes && { summarizer }),
  ...(time !== undefined && { clock: () => now }),
});

async function perform({ session, method, args }) {
  if (method === 'setTime') [now] = args;
  else return (session ? await keep.user('ada').session(session) : keep)[method](...args);
}

process.on('message', (message) => {
  if ('summary' in message) return answers.shift()(message.summary);
  perform(message).then(
    (result) => process.send({ id: message.id, result }),
    ({ code, message: text, details }) => process.send({ id: message.id, error: { code, message: text, details } }),
  );
});
process.on('disconnect', () => process.exit());
process.send({ ready: true });
