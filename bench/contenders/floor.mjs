// The bare driver: one indexed read of the tail with JSON.parse, and one insert. Statements are prepared.
import Database from 'better-sqlite3';
import pg from 'pg';
import { chatMessage, TAIL } from '../harness/workload.mjs';

const TABLE = 'create table events (session integer, seq integer, message text, primary key (session, seq))';
const json = (message) => JSON.stringify(chatMessage(message));
const texts = (messages) => messages.map(({ content }) => content);

export function openSqlite(path) {
  const db = new Database(path);
  db.pragma('journal_mode = wal');
  db.pragma('synchronous = full');
  return db;
}

function sqliteDriver(path) {
  const db = openSqlite(path);
  db.exec(TABLE);
  const select = db.prepare('select message from events where session = ? and seq >= ? order by seq').pluck();
  const insert = db.prepare('insert into events values (?, ?, ?)');
  const append = (message) => insert.run(1, message.n, json(message));
  return {
    append,
    appendAll: db.transaction((messages) => messages.map(append)),
    read: (first) => select.all(1, first).map((text) => JSON.parse(text)),
    durability: () => db.pragma('synchronous', { simple: true }),
    close: () => db.close(),
  };
}

async function postgresDriver(url) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(TABLE);
  const select = { name: 'select', text: 'select message from events where session = $1 and seq >= $2 order by seq' };
  const insert = { name: 'insert', text: 'insert into events values ($1, $2, $3)' };
  const insertAll = 'insert into events select 1, * from unnest($1::integer[], $2::text[])';
  return {
    append: (message) => client.query({ ...insert, values: [1, message.n, json(message)] }),
    appendAll: (messages) => client.query(insertAll, [messages.map(({ n }) => n), messages.map(json)]),
    async read(first) {
      const { rows } = await client.query({ ...select, values: [1, first], rowMode: 'array' });
      return rows.map(([text]) => JSON.parse(text));
    },
    durability: async () => (await client.query('show synchronous_commit')).rows[0].synchronous_commit,
    close: () => client.end(),
  };
}

export async function openStore({ db, url }) {
  const driver = db === 'sqlite' ? sqliteDriver(url) : await postgresDriver(url);
  let size = 0;
  return {
    async fill(turns, total) {
      for (const turn of turns) await driver.appendAll(turn);
      size = total;
    },
    loads: { tail: { read: () => driver.read(size - TAIL), texts } },
    append(message) {
      size++;
      return driver.append(message);
    },
    durability: driver.durability,
    close: driver.close,
  };
}
