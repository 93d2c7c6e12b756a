// What a history takes on disk, with its summaries and its search index.
import { statSync } from 'node:fs';
import Database from 'better-sqlite3';
import { byDatabase, figure, MIB } from '../harness/format.mjs';
import { query } from '../harness/site.mjs';
import { bounds } from '../harness/targets.mjs';

const PROBE = new URL('../probes/disk.mjs', import.meta.url);

const sum = (tables) => tables.reduce((total, { bytes }) => total + Number(bytes), 0);

/** The total, and the bytes of each table with its indexes. A closed SQLite store has no log left. */
async function sizesOf(db, url) {
  if (db === 'postgres') {
    const text = 'select relname as name, pg_total_relation_size(relid) as bytes from pg_stat_user_tables';
    const tables = await query(url, text);
    return { total: sum(tables), tables };
  }
  const connection = new Database(url);
  const text = 'select tbl_name as name, sum(pgsize) as bytes from dbstat join sqlite_schema using (name) group by 1';
  const tables = connection.prepare(text).all();
  connection.close();
  return { total: statSync(url).size, tables };
}

export async function prepare({ site, dbs, scale }) {
  async function fill(db) {
    const url = await site.database(db);
    const process = site.start(PROBE, { name: `disk-${db}` });
    const messages = await process.call('fill', url, scale.stored);
    await process.stop();
    return { db, url, messages };
  }
  const stores = await Promise.all(dbs.map(fill));
  return async () => {
    const parts = {};
    for (const { db, url, messages } of stores) {
      const { total, tables } = await sizesOf(db, url);
      const events = sum(tables.filter(({ name }) => name === 'events'));
      const search = sum(tables.filter(({ name }) => name.startsWith('search_')));
      parts[db] = {
        'The messages as JSON': messages,
        'Events and their indexes': events,
        'Search index': search,
        'Summaries and the rest': total - events - search,
        'In all': total,
      };
    }
    const rows = byDatabase(dbs, 'Part', Object.keys(parts[dbs[0]]), (db, part) => figure(parts[db][part] / MIB));
    const target = {
      measure: "Disk with the search index, against the messages' bytes",
      bound: () => bounds.atMost(2.5),
      ratio: (db) => parts[db]['In all'] / parts[db]['The messages as JSON'],
    };
    return { tables: [{ title: `Disk for ${figure(scale.stored)} messages, in MiB:`, rows }], targets: [target] };
  };
}
