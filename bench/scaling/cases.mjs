// Each case builds a store of size `n` for the user `ada`, and returns the calls to time, in order. Doing all of a
// case's work should take time in proportion to `n`.

const range = (n) => Array.from({ length: n }, (_, index) => index);
const say = (n) => ({ role: n % 2 ? 'assistant' : 'user', content: `Message ${n}, about order A-${n * 7919}.` });

async function each(n, call) {
  const results = [];
  for (const index of range(n)) results.push(await call(index));
  return results;
}

async function collect(records) {
  const list = [];
  for await (const record of records) list.push(record);
  return list;
}

async function readAll(list) {
  let cursor;
  do ({ next: cursor } = await list({ cursor }));
  while (cursor);
}

/** What every kind of data goes through. */
function archiving(keep) {
  let records;
  return {
    export: async () => (records = await collect(keep.user('ada').export())),
    restore: () => keep.user('copy').restore(records),
    'restore again': () => keep.user('copy').restore(records),
    verify: () => keep.verify(),
    'erase the user': () => keep.user('copy').erase(),
  };
}

async function joinBob(keep) {
  const { id } = await keep.merges.request({ from: 'bob', into: 'ada' });
  for (const user of ['ada', 'bob']) await keep.merges.confirm(id, { user });
  return id;
}

/** By name: the smaller size, and how to build it. */
export const cases = {
  'memories under one key': [
    100,
    async (keep, n) => {
      const [ada, chat] = [keep.user('ada'), await keep.user('ada').session('chat')];
      await chat.append(range(n).map(say));
      const remember = (key) => (index) =>
        ada.remember(`Fact ${key} ${index}`, { key, source: { session: 'chat', seq: index + 1 } });
      let last;
      return {
        remember: async () => (last = (await each(n, remember('a'))).at(-1)),
        memoryHistory: () => ada.memoryHistory(last.id),
        ...archiving(keep),
        forget: () => ada.forget(last.id),
        'remember again': () => each(n, remember('b')),
        'erase their source': () => chat.erase(),
      };
    },
  ],
  'corrections of one memory': [
    100,
    async (keep, n) => {
      const ada = keep.user('ada');
      let last = await ada.remember('Fact');
      return {
        correct: () => each(n, async (index) => (last = await ada.correct(last.id, `Fact ${index}`))),
        memoryHistory: () => ada.memoryHistory(last.id),
        forget: () => ada.forget(last.id),
      };
    },
  ],
  'memories of two merged users': [
    1000,
    async (keep, n) => {
      // Half of Bob's keys are Ada's too.
      const remember = (user) =>
        each(n, (index) => keep.user(user).remember(`${user} ${index}`, { key: `k${index}${index % 2 ? user : ''}` }));
      await remember('bob');
      let id;
      return {
        remember: () => remember('ada'),
        merge: async () => (id = await joinBob(keep)),
        list: () => readAll(keep.user('ada').memories),
        search: () => keep.user('ada').search('bob'),
        collisions: () => readAll(keep.user('ada').collisions),
        ...archiving(keep),
        undo: () => keep.merges.undo(id),
      };
    },
  ],
  'keys of state': [
    2000,
    async (keep, n) => {
      const [ada, chat] = [keep.user('ada'), await keep.user('ada').session('chat')];
      const values = (batch) => Object.fromEntries(range(1000).map((index) => [`key ${batch} ${index}`, index]));
      const set = (state) => each(n / 1000, (batch) => state.set(values(batch)));
      return {
        set: () => Promise.all([set(chat.state), set(ada.state)]),
        ...archiving(keep),
        fork: () => chat.fork('fork'),
        rewind: () => chat.rewind(0),
      };
    },
  ],
  'changes of one key': [
    1000,
    async (keep, n) => {
      const chat = await keep.user('ada').session('chat');
      return { set: () => each(n, (index) => chat.state.set({ index })), ...archiving(keep) };
    },
  ],
  'calls in one step': [
    500,
    async (keep, n) => {
      const chat = await keep.user('ada').session('chat', { budget: 1_000_000 });
      const calls = range(n).map((index) => ({
        id: `c${index}`,
        type: 'function',
        function: { name: 'f', arguments: '{}' },
      }));
      const results = calls.toReversed().map(({ id }) => ({ role: 'tool', tool_call_id: id, content: 'ok' }));
      return {
        append: () => chat.append([say(0), { role: 'assistant', content: null, tool_calls: calls }, ...results]),
        context: () => chat.context(),
      };
    },
  ],
  'rewinds and replacements': [
    500,
    async (keep, n) => {
      const chat = await keep.user('ada').session('chat');
      async function regret(index) {
        const { head } = await chat.append([say(0), say(1)], { key: `k${index}` });
        await chat.rewind(head - 1);
        await chat.write([{ id: 'draft', message: say(index) }]);
      }
      return { write: () => each(n, regret), ...archiving(keep), 'erase every version': () => chat.eraseEvent(4) };
    },
  ],
  epochs: [
    300,
    async (keep, n) => {
      const chat = await keep.user('ada').session('chat', { budget: 600 });
      async function turn(index) {
        await chat.append([say(index)]);
        await chat.context({ system: `Turn ${index}` });
      }
      return {
        context: () => each(n, turn),
        list: () => readAll(chat.epochs),
        ...archiving(keep),
        eraseEvent: () => chat.eraseEvent(1),
      };
    },
  ],
  tasks: [
    300,
    async (keep, n) => {
      const chat = await keep.user('ada').session('chat');
      return { saveTask: () => each(n, (index) => chat.saveTask(`t${index}`, { step: 'a' })), ...archiving(keep) };
    },
  ],
  'sessions with a memory each': [
    100,
    async (keep, n, clock) => {
      const ada = keep.user('ada');
      async function converse(index) {
        const chat = await ada.session(`s${index}`, { budget: 1000 });
        await chat.append([say(0)], { usage: { inputTokens: 20, outputTokens: 5 } });
        await ada.remember(`Fact ${index}`, { source: { session: chat.id, seq: 1 } });
        await chat.context();
      }
      return {
        converse: () => each(n, converse),
        drain: () => keep.drain(),
        list: () => readAll(ada.sessions),
        ...archiving(keep),
        applyRetention() {
          clock.time += 10_000;
          return keep.applyRetention({ idleFor: 1000 });
        },
      };
    },
  ],
  users: [
    1000,
    async (keep, n) => ({
      append: () => each(n, async (index) => (await keep.user(`u${index}`).session('chat')).append([say(0)])),
      jobs: () => readAll(keep.jobs),
      drain: () => keep.drain(),
      verify: () => keep.verify(),
    }),
  ],
};
