// Appends a second, with one writer and with many at once.
import { leave } from '../harness/entrants.mjs';
import { byDatabase, figure, timing } from '../harness/format.mjs';
import { bounds } from '../harness/targets.mjs';
import { interleave, summarise } from '../harness/timing.mjs';

const PROBE = new URL('../probes/writers.mjs', import.meta.url);
const TEAMS = [
  { label: 'One writer', writers: 1, users: 1 },
  { label: '64 writers, as 64 users', writers: 64, users: 64 },
  { label: '64 writers, as one user', writers: 64, users: 1 },
];

async function enter(site, db) {
  const process = site.start(PROBE, { name: `writers-${db}` });
  await process.call('start', await site.database(db), TEAMS);
  return { db, process };
}

function seriesOf({ db, process }) {
  return TEAMS.map(({ label }, team) => {
    const slices = [];
    async function take(ms) {
      const { times, seconds } = await process.call('write', team, ms);
      slices.push(times);
      return [times.length / seconds];
    }
    return { db, label, take, waits: () => summarise(slices.slice(1).flat()) };
  });
}

export async function prepare({ site, dbs, scale }) {
  const entrants = await Promise.all(dbs.map((db) => enter(site, db)));
  return async () => {
    const results = await interleave(entrants.flatMap(seriesOf), scale.writers);
    await leave(entrants);

    const find = (db, label) => results.find((result) => result.db === db && result.label === label);
    const labels = TEAMS.map(({ label }) => label);
    const cell = (db, label) => `${figure(find(db, label).median)} (${timing(find(db, label).waits())})`;
    const title = 'Appends a second (and the time of one in ms, median / p99):';
    const target = {
      measure: 'Appends a second by 64 users, against one writer',
      bound: () => bounds.atLeast(2),
      ratio: (db) => find(db, labels[1]).median / find(db, labels[0]).median,
    };
    return { tables: [{ title, rows: byDatabase(dbs, 'Writers', labels, cell) }], targets: [target] };
  };
}
