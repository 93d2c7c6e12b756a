// Search time as one user's history grows.
import { leave } from '../harness/entrants.mjs';
import { byDatabase, figure, timing } from '../harness/format.mjs';
import { interleave } from '../harness/timing.mjs';

const PROBE = new URL('../probes/search.mjs', import.meta.url);

export async function prepare({ site, dbs, scale }) {
  async function enter(db) {
    const process = site.start(PROBE, { name: `search-${db}` });
    await process.call('start', await site.database(db), scale.searched);
    return { db, process };
  }
  const entrants = await Promise.all(dbs.map(enter));
  return async () => {
    const series = entrants.flatMap(({ db, process }) =>
      scale.searched.map((size) => {
        // A longer history needs a longer slice for as many samples.
        const stretch = Math.sqrt(size / scale.searched[0]) / 2;
        return { db, label: figure(size), take: (ms) => process.call('search', size, ms * stretch) };
      }),
    );
    const results = await interleave(series, scale.timing);
    await leave(entrants);

    const cell = (db, label) => timing(results.find((result) => result.db === db && result.label === label));
    const rows = byDatabase(dbs, "The user's messages", scale.searched.map(figure), cell);
    return { tables: [{ title: 'One search, in ms (median / p99):', rows }] };
  };
}
