// A light user's latency while a heavy one works on the same server, against the same user's latency on an idle server.
// After a build: node bench/stalls.mjs [--postgres URL] [--events 50000] [--only WORD]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { percentile, withServers } from './servers.mjs';

const { values } = parseArgs({
  options: {
    postgres: { type: 'string' },
    events: { type: 'string', default: '50000' },
    only: { type: 'string', default: '' },
  },
});
const MIB = 2 ** 20;

function randomText(length, first, kinds) {
  const units = Uint16Array.from({ length }, () => first + Math.floor(Math.random() * kinds));
  return Buffer.from(units.buffer).toString('utf16le');
}
const base64 = (bytes) => Buffer.from(randomText(bytes / 2, 0, 0xd000), 'utf16le').toString('base64');
const chinese = (bytes) => randomText(bytes / 3, 0x4e00, 3000);
const say = (content) => ({ role: 'user', content });
const sentence = (n) =>
  `Order ord_${n} of ${n % 977} items left the depot in week ${n % 52}, and is still on its way. `;

async function ask(child, message) {
  child.send(message);
  return (await once(child, 'message'))[0];
}

const flags = ['--max-old-space-size=512', '--import', import.meta.resolve('./probes/longest-hold.mjs')];

await withServers({ postgres: values.postgres, flags }, async ({ key, servers: [server], urls: [url] }) => {
  async function send(method, path, body, expected = 200) {
    const response = await fetch(`${url}/v1${path}`, { method, body, headers: { Authorization: `Bearer ${key}` } });
    const bytes = Buffer.from(await response.arrayBuffer());
    if (response.status !== expected)
      throw new Error(`${method} ${path}: ${response.status} ${bytes.subarray(0, 300)}`);
    return bytes;
  }
  const sessions = '/users/heavy/sessions';
  const create = (id) => send('PUT', `${sessions}/${id}`, '{}');
  const append = (id, body, status) => send('POST', `${sessions}/${id}/events`, body, status);
  const drain = () => send('POST', '/jobs/drain', '{}', 204);

  async function appending(id, body, status) {
    await create(id);
    const text = JSON.stringify(body);
    return () => append(id, text, status);
  }

  const appendingObjects = () => appending('meta', { entries: [{ meta: Array(2.3e6).fill({}) }] });
  const eraseMeta = () => create('meta').then(() => send('DELETE', `${sessions}/meta`, undefined, 204));
  const verify = () => send('POST', '/verify', '{}');

  let exported;
  let filled;
  async function fill() {
    await create('long');
    for (let first = 0; first < Number(values.events); first += 1000) {
      const messages = Array.from({ length: 1000 }, (_, n) => say(sentence(first + n).repeat(4)));
      await append('long', JSON.stringify({ messages }));
    }
    await drain();
    exported = await send('GET', `${sessions}/long/export`);
  }
  const onLong = (work) => async () => {
    filled ??= fill();
    await filled;
    return work;
  };

  /** Each prepares its input, and returns the heavy user's work. */
  const workloads = {
    Nothing: async () => () => sleep(3000),
    'Append 7 MB of base64': () => appending('base64', { messages: [say(base64(5 * MIB))] }),
    'Append 7 MB of Chinese': () => appending('chinese', { messages: [say(chinese(7 * MIB))] }),
    'Search 1 MB of Chinese, then index it': async () => {
      await (await appending('indexed', { messages: [say(chinese(MIB))] }))();
      return () => send('POST', '/users/heavy/search', '{"query":"depot"}').then(drain);
    },
    'Find a word in a message of 7 MB, and take its context': async () => {
      const text = Array.from({ length: 85_000 }, (_, n) => sentence(n)).join('');
      await (await appending('prose', { messages: [say(text)] }))();
      await drain();
      const search = JSON.stringify({ query: 'depot', session: 'prose' });
      return () =>
        send('POST', '/users/heavy/search', search).then(() => send('POST', `${sessions}/prose/context`, '{}'));
    },
    'Append a meta of 2.3 million objects': appendingObjects,
    'Verify a store that has that meta': async () => {
      await eraseMeta();
      await (await appendingObjects())();
      return verify;
    },
    'Append a meta of 500,000 keys': () => {
      const meta = Object.fromEntries(Array.from({ length: 5e5 }, (_, n) => [`k${n}`, 0]));
      return appending('meta', { entries: [{ meta }] });
    },
    'Send 2 million empty entries': () => appending('refused', { entries: Array(2e6).fill({}) }, 413),
    'Export a long session': onLong(() => send('GET', `${sessions}/long/export`)),
    'Verify it': () => eraseMeta().then(onLong(verify)),
    'Fork it': onLong(() => send('POST', `${sessions}/long/fork`, '{"id":"copy"}')),
    'Restore it': onLong(() => send('POST', '/users/other/restore', exported)),
    'Erase it': onLong(() => send('DELETE', `${sessions}/long`, undefined, 204)),
    'List 200 screenshots of 1 MB': async () => {
      const image = { type: 'image_url', image_url: { url: `data:image/png;base64,${base64(0.75 * MIB)}` } };
      const store = await appending('screenshots', { messages: [say([image])] });
      for (let count = 0; count < 200; count++) await store();
      return () => send('GET', `${sessions}/screenshots/events?limit=1000`);
    },
  };

  // The light user has a process of its own, so that the heavy user's JSON does not delay its clock.
  const light = fork(new URL('probes/light-user.mjs', import.meta.url), [url, key]);
  await once(light, 'message');
  console.log(
    '| The heavy user | Takes, s | Longest hold, ms | Read p99, ms | Append p99, ms | Against idle: read, append |',
  );
  console.log('|---|--:|--:|--:|--:|--:|');
  let idle;
  try {
    for (const [name, prepare] of Object.entries(workloads)) {
      if (idle && !name.includes(values.only)) continue;
      await drain();
      const work = await prepare();
      await Promise.all([ask(server, 'reset'), ask(light, 'start')]);
      const began = performance.now();
      await work();
      const seconds = (performance.now() - began) / 1000;
      const { reads, appends } = await ask(light, 'stop');
      const held = await ask(server, 'report');
      const p99 = [percentile(reads, 99), percentile(appends, 99)];
      idle ??= p99;
      const ratios = p99.map((ms, index) => (ms / idle[index]).toFixed(0)).join(', ');
      const times = [held, ...p99].map((ms) => ms.toFixed(0));
      console.log(`| ${[name, seconds.toFixed(1), ...times, ratios].join(' | ')} |`);
    }
  } finally {
    light.kill();
  }
});
