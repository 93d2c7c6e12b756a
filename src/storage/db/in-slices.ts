import type { Steps } from '../../base/pace.js';
import { all, mayTakeLong, type Query } from './query.js';

/** Most computations end within this many steps, and need no round trip. */
const STEPS_AT_ONCE = 8;

/** Runs a long computation inside a read. A round trip to the database between its steps lets other callers in. */
export function* inSlices<T>(steps: Steps<T>): Query<T> {
  for (let count = 1; ; count++) {
    const step = steps.next();
    if (step.done) return step.value;
    if (count < STEPS_AT_ONCE) continue;
    yield* mayTakeLong();
    yield* all`select 1`;
  }
}
