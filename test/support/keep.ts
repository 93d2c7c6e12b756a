import { onTestFinished } from 'vitest';
import { open } from '../../src/index.js';

/** Opens a store that is closed when the test ends. Background work is off unless the test asks for it. */
export async function openKeep(url = ':memory:', options = {}) {
  const keep = await open(url, { background: false, ...options });
  onTestFinished(() => keep.close());
  return keep;
}

/** A clock that moves only when told to. Pass `clock.now` to `open`. */
export function fakeClock(start = Date.UTC(2026, 0, 1)) {
  let time = start;
  return {
    now: () => time,
    advance(ms) {
      time += ms;
    },
  };
}

/** Holds whoever calls `pass()` until the test calls `open()`. `reached` resolves when the first one arrives. */
export function gate() {
  let open = () => {};
  let arrive = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  const reached = new Promise<void>((resolve) => {
    arrive = resolve;
  });
  return {
    open,
    reached,
    pass() {
      arrive();
      return opened;
    },
  };
}

/** Every item of a paged list. */
export async function allOf(list) {
  const items = [];
  let cursor: string | undefined;
  do {
    const page = await list({ cursor });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}
