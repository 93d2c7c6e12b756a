// A process's memory after it has served many sessions, and ten times as many.
import { DB_NAMES, figure, MIB } from '../harness/format.mjs';
import { bounds } from '../harness/targets.mjs';

const PROBE = new URL('../probes/memory.mjs', import.meta.url);

/** Nothing here is timed, so it is all done while the other stores fill. */
export async function prepare({ site, dbs, scale: { sessions } }) {
  async function serve(db) {
    const process = site.start(PROBE, { name: `memory-${db}`, flags: ['--expose-gc'] });
    const usage = await process.call('serve', await site.database(db), sessions[db]);
    await process.stop();
    return [db, usage];
  }
  const usage = Object.fromEntries(await Promise.all(dbs.map(serve)));
  return () => {
    const rows = dbs.flatMap((db) =>
      usage[db].map(({ rss, heapUsed }, index) => [
        DB_NAMES[db],
        ...[sessions[db][index], rss / MIB, heapUsed / MIB].map(figure),
      ]),
    );
    const target = {
      measure: 'Resident memory after ten times as many sessions',
      bound: () => bounds.atMost(1.2),
      ratio: (db) => usage[db][1].rss / usage[db][0].rss,
    };
    const header = ['Database', 'Sessions served', 'Resident', 'Live heap'];
    return { tables: [{ title: 'Memory, in MiB:', rows: [header, ...rows] }], targets: [target] };
  };
}
