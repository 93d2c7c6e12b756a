// Who is measured. A contender's `module` exports `openStore({ db, url, tuned, writing })`, whose store has:
//   fill(turns, size)   writes a history, untimed
//   loads               its ways to load, each `{ read(), texts(result) }`; only `read` is timed
//   append(message)     stores one message
//   durability()        what its connection says of syncing, unless that cannot be switched off
//   newest(), settle()  optional: the last texts where a load could compact first, and background work to finish
//   close()
// `loads` below labels each way. `largest` is the longest history that it gets: more would make the run too long.
const here = (name) => new URL(`./${name}.mjs`, import.meta.url).href;

function peer(name, label, way, { largest, largestTuned, needsNode22 }) {
  const module = new URL(`../peers/${name}.mjs`, import.meta.url).href;
  return [
    { id: name, label: `${label}, default`, largest },
    { id: `${name}-tuned`, label: `${label}, tuned`, largest: largestTuned, tuned: true },
  ].map((setting) => ({ ...setting, module, group: name, peer: true, needsNode22, loads: { [way]: setting.label } }));
}

export const CONTENDERS = [
  { id: 'floor', module: here('floor'), label: 'Bare driver', loads: { tail: 'Bare driver' } },
  {
    id: 'turnkeep',
    module: here('turnkeep'),
    label: 'Turnkeep',
    loads: { context: 'Turnkeep', window: 'Turnkeep, `window()`' },
  },
  {
    id: 'turnkeep-adk',
    module: here('turnkeep-adk'),
    group: 'adk',
    label: 'Turnkeep for ADK',
    loads: { session: 'Turnkeep for ADK' },
    largest: 4800,
  },
  ...peer('adk', 'ADK', 'session', { largest: 4800, largestTuned: 4800 }),
  ...peer('mastra', 'Mastra', 'messages', { largest: 48_000, largestTuned: 48_000, needsNode22: true }),
  ...peer('langgraph', 'LangGraph', 'checkpoint', { largest: 4800 }),
];

export const PEERS = [...new Set(CONTENDERS.flatMap(({ group }) => group ?? []))];
