import { percentile } from '../servers.mjs';

/** Times `work` again and again for about `ms`, and at least once. `before` and `after` are not timed. */
export async function sample(ms, work, { before, after } = {}) {
  const times = [];
  const end = performance.now() + ms;
  do {
    const input = before?.();
    const start = performance.now();
    const result = await work(input);
    times.push(performance.now() - start);
    after?.(result);
  } while (performance.now() < end);
  return times;
}

/** A p99 of fewer than 100 samples would only be their maximum. */
export function summarise(times) {
  return { median: percentile(times, 50), p99: times.length >= 100 ? percentile(times, 99) : undefined };
}

/**
 * A shared machine may switch between two speeds, and the median of all samples then jumps to whichever held more often.
 * The mean of the slices' medians moves only in proportion.
 */
function meanMedian(slices) {
  return slices.reduce((sum, slice) => sum + percentile(slice, 50), 0) / slices.length;
}

/**
 * Gives every series a slice of each round, in an order that changes, so that a change in the machine's speed falls on
 * all alike. `take(ms)` returns a series' samples; a longer first slice warms it up and is dropped. A series
 * whose samples are all above `slow` takes part in every third round only. With `bySlice`, medians are taken slice by slice.
 */
export async function interleave(series, { rounds, slice, warmUp, bySlice, slow = Number.POSITIVE_INFINITY }) {
  const quick = [];
  for (const one of series) if ((await one.take(warmUp)).some((value) => value <= slow)) quick.push(one);
  const samples = new Map(series.map((one) => [one, []]));
  for (let round = 0; round < rounds; round++) {
    const order = (round % 3 === 0 ? series : quick).map((one) => [Math.random(), one]).sort(([a], [b]) => a - b);
    for (const [, one] of order) samples.get(one).push(await one.take(slice));
  }
  return series.map((one) => {
    const slices = samples.get(one);
    return { ...one, ...summarise(slices.flat()), ...(bySlice && { median: meanMedian(slices) }) };
  });
}
