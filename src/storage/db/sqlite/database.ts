import { existsSync, realpathSync, statSync } from 'node:fs';
import { hasCode, TurnkeepError } from '../../../base/errors.js';
import { takeTurns } from '../../../base/pace.js';
import { Calls, type Driver } from '../driver.js';
import { migrationNeeded } from '../migrate.js';
import { one, only, type Query, raw, run } from '../query.js';
import { Topics } from '../topics.js';
import { Connection, TooLong } from './connection.js';
import { named } from './faults.js';
import { LOCK_TIMEOUT, whenUnlocked } from './locks.js';
import { Reserve } from './reserve.js';
import { isRewriteOwed, oweRewrite, Rewriter, truncateLog } from './rewriter.js';
import { SETTINGS } from './settings.js';
import { Thread } from './thread.js';
import { Writer } from './writer.js';

/** "Turn" in ASCII, kept in the file's header. */
const APPLICATION_ID = 0x5475726e;

/** The databases that this process has open, so that a notification reaches every one on the same file. */
const peers = new Set<{ file: string | symbol; topics: Topics }>();

export async function openSqlite(path: string, options: { create: boolean; lockTimeout?: number }): Promise<Driver> {
  const { create, lockTimeout = LOCK_TIMEOUT } = options;
  if (!create && !existsSync(path)) throw migrationNeeded(0);
  // SQLite takes a file of one byte for an empty one, and would overwrite it.
  if (existsSync(path) && statSync(path).size === 1) throw foreign(path);
  const connection = new Connection(path);
  const read = <T>(work: () => Query<T>) =>
    whenUnlocked(() => connection.transaction('begin', () => connection.run(work(), 'read')), lockTimeout);

  try {
    if (await read(isForeign)) throw foreign(path);
    for (const setting of SETTINGS) await whenUnlocked(() => connection.pragma(setting), lockTimeout);
  } catch (error) {
    connection.close();
    throw error;
  }

  const { isFile } = connection;
  // The process may change its working folder before a thread opens the file.
  const file = isFile ? realpathSync(path) : path;
  // Long reads have a thread of their own, since every write waits for the other one.
  const [readThread, writeThread] = [new Thread(file, lockTimeout), new Thread(file, lockTimeout)];
  const writer = new Writer(connection, writeThread, lockTimeout);
  const rewriter = new Rewriter(file, writer, writeThread);
  const reserve = new Reserve(file);
  const calls = new Calls();
  const self = { file: isFile ? file : Symbol(path), topics: new Topics() };
  peers.add(self);

  /** A deletion may fit into the log of a full disk. The reserve is then still held when the rewrite needs it. */
  async function rewrite(): Promise<void> {
    try {
      await rewriter.rewrite();
    } catch (error) {
      if (!hasCode(error, 'STORAGE_FULL')) throw error;
      await reserve.release();
      await rewriter.rewrite();
    }
  }

  async function reading<T>(attempt: (work: () => Query<T>) => Promise<T>, work: () => Query<T>): Promise<T> {
    // A read never waits for the event loop by itself, so a loop of them would keep every other caller out.
    const turn = takeTurns();
    if (turn) await turn;
    try {
      return await attempt(work);
    } catch (error) {
      if (error instanceof TooLong) return readThread.transaction('read', work);
      throw error;
    }
  }
  const lookUp = <T>(work: () => Query<T>) => whenUnlocked(() => connection.run(work(), 'read'), lockTimeout);

  return {
    dialect: 'sqlite',
    read: (work) => calls.run(() => reading(read, work)),
    lookUp: (work) => calls.run(() => reading(lookUp, work)),
    write: (work) =>
      calls.run(() => {
        if (isFile) reserve.hold();
        return writer.write(work);
      }),
    notify(topic) {
      for (const peer of peers) if (peer.file === self.file) peer.topics.wake(topic);
    },
    listen: (topic, wake) => self.topics.listen(topic, wake),
    oweScrub: oweRewrite,
    isScrubOwed: () => calls.run(async () => isFile && lookUp(isRewriteOwed)),
    scrub: () => calls.run(async () => (isFile ? rewrite() : undefined)),
    makeRoom: () =>
      calls.run(async () => {
        if (!isFile) return false;
        await reserve.release();
        await writer.alone(() => truncateLog(writeThread, file));
        return true;
      }),
    check: () =>
      calls.run(() =>
        checkIntegrity(async () =>
          isFile ? readThread.run('pragma integrity_check') : connection.pragma('integrity_check'),
        ),
      ),
    close: () =>
      calls.close(async () => {
        peers.delete(self);
        await Promise.all([readThread.close(), writeThread.close(), reserve.release()]);
        connection.close();
      }),
    *hasTable(name) {
      return (yield* one`select 1 from sqlite_schema where type = 'table' and name = ${name}`) !== undefined;
    },
    claim: () => run`pragma application_id = ${raw(String(APPLICATION_ID))}`,
  };
}

function foreign(path: string): TurnkeepError {
  return new TurnkeepError('CORRUPT', `${named(path)} belongs to another application, and was left as it is`);
}

function* isForeign(): Query<boolean> {
  const { id, objects } = yield* only<{ id: number; objects: number }>`
    select application_id as id, (select count(*) from sqlite_schema) as objects from pragma_application_id`;
  return id !== APPLICATION_ID && (id !== 0 || objects > 0);
}

async function checkIntegrity(run: () => Promise<{ integrity_check: string }[]>): Promise<string[]> {
  try {
    return (await run()).map((row) => row.integrity_check).filter((finding) => finding !== 'ok');
  } catch (error) {
    if (hasCode(error, 'CORRUPT')) return [error.message];
    throw error;
  }
}
