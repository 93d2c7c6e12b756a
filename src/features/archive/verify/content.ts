import type { Guarantee } from '../../../api/archive.js';
import { decoding } from '../../../base/codec.js';
import { messageOf, TurnkeepError } from '../../../base/errors.js';
import { paced, type Steps } from '../../../base/pace.js';
import { formatOf } from '../../../formats/index.js';
import type { Database } from '../../../storage/db/database.js';
import { rowsPerRead } from '../../../storage/events.js';
import { inSession, type SessionRow } from '../../../storage/sessions.js';
import { epochShape, promptShape, summaryShape } from '../records/compaction.js';
import { eventShape, stateShape, taskShape } from '../records/log.js';
import { storedRecalled } from '../records/recall.js';
import { coded, type Row, type Shape, showing } from '../records/shape.js';
import { pageAfter, pages } from '../rows.js';
import type { Fault } from './structure.js';

const storedEpochShape: Shape = {
  ...epochShape,
  fields: { ...epochShape.fields, recalled: coded('recalled', storedRecalled, null) },
};

/** The shapes to check, each with its table's key and a function that names a row in a message. */
const CONTENT: [Shape, string[], (row: Row) => string][] = [
  [eventShape, ['hidden_at', 'seq'], ({ seq }) => `event ${seq}`],
  [stateShape, ['replaced_at', 'key'], ({ seq }) => `the state set at ${seq}`],
  [taskShape, ['id'], () => 'a task'],
  [summaryShape, ['view', 'through'], ({ through }) => `the summary through ${through}`],
  [storedEpochShape, ['ended_at', 'view', 'number'], ({ number }) => `epoch ${number}`],
  [promptShape, ['hash'], () => 'a system prompt'],
];

/** Runs a check, and returns what it throws as a fault. */
function* attempt(guarantee: Guarantee, what: string, check: Steps<void>): Steps<Fault | undefined> {
  try {
    yield* check;
    return undefined;
  } catch (error) {
    // Other errors' messages are left out, because a parser's message would quote the content.
    return { guarantee, message: error instanceof TurnkeepError ? `${what}: ${messageOf(error)}` : what };
  }
}

function* checkingColumns({ fields }: Shape, row: Row): Steps<void> {
  for (const [name, field] of Object.entries(fields)) {
    const stored = row[field.column] ?? null;
    if (stored !== field.absent) field.store(yield* showing(field, stored), name);
  }
}

function* checkingMessage({ format }: SessionRow, stored: string): Steps<void> {
  formatOf(format).validate(yield* decoding(stored), 'message');
}

/** Whether every column holds what a restore would accept. */
export function unreadable(shape: Shape, row: Row, name: string): Promise<Fault | undefined> {
  return paced(attempt('Durability', `${name} cannot be read`, checkingColumns(shape, row)));
}

async function messageFault(session: SessionRow, { message, bytes }: Row, name: string): Promise<Fault | undefined> {
  if (Buffer.byteLength(String(message ?? '')) !== bytes) {
    return { guarantee: 'Durability', message: `${name} is not of the size that was written` };
  }
  if (typeof message !== 'string') return undefined;
  return paced(attempt('Validity', `${name} is no ${session.format} message`, checkingMessage(session, message)));
}

/**
 * Checks a session's content a page at a time. Each row is checked by itself, so concurrent writes cannot cause a false
 * alarm.
 */
export async function* contentFaults(db: Database, session: SessionRow): AsyncGenerator<Fault> {
  for (const [shape, key, nameOf] of CONTENT) {
    const limit = shape === eventShape ? rowsPerRead(session) : 32;
    const listing = { table: shape.table, ranges: [inSession(session)], key, limit };
    for await (const row of pages<Row>(db, (last) => pageAfter(listing, last))) {
      const name = nameOf(row);
      const fault =
        (await unreadable(shape, row, name)) ?? (shape === eventShape && (await messageFault(session, row, name)));
      if (fault) yield fault;
    }
  }
}
