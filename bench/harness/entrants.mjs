const STORES = new URL('./stores.mjs', import.meta.url);

/** Starts a contender's process for one database, and fills a store of each size in it. */
export async function enter({ site, node22 }, contender, { db, sizes, writing }) {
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

export async function leave(entrants) {
  for (const { process } of entrants) {
    await process.call('close');
    await process.stop();
  }
}
