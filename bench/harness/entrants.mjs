const STORES = new URL('./stores.mjs', import.meta.url);

const queues = new Map();

async function start({ site, node22 }, contender, { db, sizes, writing }) {
  const { id, module, tuned = false, needsNode22 } = contender;
  const name = `${writing ? 'append' : 'load'}-${id}-${db}`;
  const process = site.start(STORES, { name, node: needsNode22 ? node22 : undefined });
  const stores = [];
  for (const size of sizes) {
    const url = await site.database(db);
    stores.push({ size, index: await process.call('fill', { module, tuned, writing, db, url, size }) });
  }
  return { contender, db, process, stores };
}

/**
 * Starts a contender's process for one database, and fills a store of each size in it. The peers go one at a time on
 * each database: dozens of processes at once starve each other into timeouts.
 */
export function enter(bench, contender, options) {
  if (!contender.group) return start(bench, contender, options);
  const entered = Promise.resolve(queues.get(options.db)).then(() => start(bench, contender, options));
  queues.set(options.db, entered);
  return entered;
}

export async function leave(entrants) {
  for (const { process } of entrants) {
    await process.call('close');
    await process.stop();
  }
}
