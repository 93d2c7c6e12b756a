import { setImmediate, setTimeout } from 'node:timers';

/** How long work may hold the event loop before it lets other callers in, in milliseconds. */
const SLICE = 8;
/** After holding it for over 50 ms, a long job sleeps for 50 ms, so that requests of several round trips can finish. */
const REST = 50;

/** When paced work first ran in this turn of the event loop, and what resolves in the next. */
let turn: { began: number; next: Promise<void> } | undefined;

/** Starts timing this turn of the event loop, unless that has been done. */
export function beginSlice(): void {
  if (turn) return;
  const next = new Promise<void>((resolve) => {
    setImmediate(() => {
      turn = undefined;
      resolve();
    });
  });
  turn = { began: performance.now(), next };
}

/**
 * Waits for the next turn of the event loop once this one has had its slice. A plain `await` would not: promises that
 * are already settled never let a request in.
 */
export function takeTurns(): Promise<void> | undefined {
  beginSlice();
  return turn && performance.now() - turn.began > SLICE ? turn.next.then(beginSlice) : undefined;
}

/** Await it between the pieces of a long job. It is `takeTurns`, but sleeps if this turn has run longer than `REST`. */
export function pace(): Promise<void> | undefined {
  if (!turn || performance.now() - turn.began <= REST) return takeTurns();
  return new Promise((resolve) => setTimeout(resolve, REST)).then(beginSlice);
}

/** A long computation that yields after every few milliseconds of work. */
export type Steps<T> = Generator<void, T, void>;

/** `flatMap` for a function that works in steps. */
export function* flatMapping<T, U>(items: readonly T[], map: (item: T) => Steps<U[]>): Steps<U[]> {
  const mapped: U[] = [];
  for (const item of items) mapped.push(...(yield* map(item)));
  return mapped;
}

export function atOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

export async function paced<T>(steps: Steps<T>): Promise<T> {
  for (beginSlice(); ; await pace()) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}
