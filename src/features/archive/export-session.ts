import type { ExportRecord } from '../../api/archive.js';
import { paced } from '../../base/pace.js';
import type { Database } from '../../storage/db/database.js';
import type { Query } from '../../storage/db/query.js';
import type { SessionKey } from '../../storage/runtime.js';
import { sessionShape } from './records/log.js';
import { makingRecord, type Row, type Shape, toRecord } from './records/shape.js';
import { pageAfter, weightOf } from './rows.js';
import { assertNotErased, assertNotRewound, eventParts, fragileParts, type Part, readSnapshot } from './snapshot.js';

const FRAGILE_BYTES = 16 * 1024 * 1024;

/**
 * How far an export has come: the rows just read, and the parts that remain. The first part resumes after the row
 * `last`.
 */
interface Progress {
  rows: [Shape, Row][];
  parts: Part[];
  last?: Row | undefined;
}

/** Reads at least one page, and goes on until it has `bytes` or there is no more. */
function* readOn({ parts, last }: Omit<Progress, 'rows'>, bytes: number): Query<Progress> {
  const next: Progress = { rows: [], parts, last };
  let read = 0;
  for (let [part] = parts; part && read <= bytes; [part] = next.parts) {
    const page = yield* pageAfter({ ...part, table: part.shape.table }, next.last);
    for (const row of part.withNames ? yield* part.withNames(page) : page) {
      next.rows.push([part.shape, part.asOf?.(row) ?? row]);
      read += weightOf(row);
    }
    next.last = page.length < part.limit ? undefined : page.at(-1);
    if (!next.last) next.parts = next.parts.slice(1);
  }
  return next;
}

/** The session's own record, then all of its rows, as of the first read. */
export async function* sessionRecords(db: Database, key: SessionKey): AsyncGenerator<ExportRecord> {
  let [snapshot, progress] = await db.read(function* () {
    const fixed = yield* readSnapshot(key);
    return [fixed, yield* readOn({ parts: fragileParts(fixed) }, FRAGILE_BYTES)] as const;
  });
  async function* records(): AsyncGenerator<ExportRecord> {
    for (const [shape, row] of progress.rows.splice(0)) yield paced(makingRecord(shape, row, snapshot.session.name));
  }

  yield toRecord(sessionShape, snapshot.session);
  yield* records();
  while (progress.parts.length > 0) {
    progress = await db.read(function* () {
      yield* assertNotRewound(snapshot);
      return yield* readOn(progress, FRAGILE_BYTES);
    });
    yield* records();
  }

  progress = { rows: [], parts: eventParts(snapshot) };
  while (progress.parts.length > 0) {
    progress = await db.read(() => readOn(progress, 0));
    yield* records();
  }
  await db.read(() => assertNotErased(snapshot));
}
