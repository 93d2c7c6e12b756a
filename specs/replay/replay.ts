import { beforeAll, expect, inject, test } from 'vitest';
import { actions } from './actions.js';
import { mostVariedTraces, RESUMING } from './traces.js';
import { stateInLibrary, stateInModel } from './views.js';
import { startWorld } from './world.js';

function describeStep({ action, worker, name, count, seq }, number) {
  const argument = { appendMessages: ` count=${count}`, rewind: ` to=${seq - 1}` }[action] ?? '';
  const place = [...RESUMING, 'wait', 'freeze'].includes(action) ? '' : ` session=${name}`;
  return `${number}. ${action} worker=${worker}${place}${argument}`;
}

/** Defines a test for each trace: the library takes the same steps on `database`, and agrees after every one. */
export function replayOn(database) {
  const traces = mostVariedTraces(inject('traces'));
  let url: string;
  beforeAll(async () => {
    url = await database.create();
  });

  test('the traces take every action', () => {
    const taken = new Set(traces.flatMap(({ steps }) => steps.slice(1).map(({ action }) => action)));
    expect([...taken].sort()).toEqual(Object.keys(actions).sort());
  });

  test.each(traces)(`${database.name} follows trace $number`, async ({ steps: [initial, ...steps] }) => {
    const world = await startWorld(url, initial);
    const story = [];
    try {
      for (const step of steps) {
        story.push(describeStep(step, story.length + 1));
        const worker = world.workers[step.worker];
        await actions[step.action]({ world, worker, step, session: await world.session(worker.keep, step.name) });
        expect(await stateInLibrary(world, step)).toEqual(await stateInModel(step));
      }
    } catch (error) {
      error.message = `The library departs from the model in the last of these steps:\n${story.join('\n')}\n${error.message}`;
      throw error;
    }
  });
}
