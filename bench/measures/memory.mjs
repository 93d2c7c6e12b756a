// A process's memory after it has served many sessions, and ten times as many.
import { byDatabase, figure, MIB } from '../harness/format.mjs';
import { bounds } from '../harness/targets.mjs';

const PROBE = new URL('../probes/memory.mjs', import.meta.url);

/** Nothing here is timed, so it is all done while the other stores fill. */
export async function prepare({ site, dbs, scale: { sessions } }) {
  async function serve(db) {
    const process = site.start(PROBE, { name: `memory-${db}`, flags: ['--expose-gc'] });
    const usage = await process.call('serve', await site.database(db), sessions);
    await process.stop();
    return [db, usage];
  }
  const usage = Object.fromEntries(await Promise.all(dbs.map(serve)));
  return () => {
    const labels = sessions.map(figure);
    function cell(db, label) {
      const { rss, heapUsed } = usage[db][labels.indexOf(label)];
      return `${figure(rss / MIB)} (${figure(heapUsed / MIB)})`;
    }
    const title = 'Resident memory (and live heap), in MiB:';
    const target = {
      measure: `Memory after ${labels[1]} sessions, against ${labels[0]}`,
      bound: () => bounds.atMost(1.2),
      ratio: (db) => usage[db][1].rss / usage[db][0].rss,
    };
    return { tables: [{ title, rows: byDatabase(dbs, 'Sessions served', labels, cell) }], targets: [target] };
  };
}
