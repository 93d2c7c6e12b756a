import { TurnkeepError } from '../../base/errors.js';
import { all, one, only, type Query, sql } from '../../storage/db/query.js';
import { Pin, rowsPerRead } from '../../storage/events.js';
import { readTexts } from '../../storage/prompts.js';
import type { SessionKey } from '../../storage/runtime.js';
import { found, inSession, isSession, readSession, type SessionRow } from '../../storage/sessions.js';
import { isUsageOf } from '../../storage/usage.js';
import { firstRestored } from '../../storage/versions.js';
import { withNamedSources } from './recall-references.js';
import { correctionShape, epochShape, promptShape, summaryShape, unpinShape } from './records/compaction.js';
import { eventShape, stateShape, taskShape, writeKeyShape } from './records/log.js';
import { forgottenSourceShape, skipShape } from './records/memory.js';
import type { Row, Shape } from './records/shape.js';
import { usageShape } from './records/usage.js';
import { versionShapes } from './records/versions.js';
import type { Listing } from './rows.js';

/*
 * A transaction cannot stay open while the caller consumes an export. So the first read takes a snapshot of the
 * session's head, and later reads reconstruct the rows as they were at that head. This works because rows record the
 * numbers at which they were written and hidden.
 */

export interface Snapshot {
  session: SessionRow & Row;
  /** Each pinned event's `pin`, by `seq`. They are kept here because unpinning changes a row in place. */
  pins: Map<number, number>;
  erased: number;
  stateChanges: number;
}

/** A sequence of records of one type in a session's export. */
export interface Part extends Omit<Listing, 'table'> {
  shape: Shape;
  /** Reconstructs the row as it was at the snapshot. */
  asOf?(row: Row): Row;
  /** Resolves a page's references to other rows, which mean nothing outside this database. */
  withNames?(rows: Row[]): Query<Row[]>;
}

const ROWS = 32;

function* countErased(key: SessionKey): Query<number> {
  return (yield* only<{ n: number }>`select count(*) as n from events where ${inSession(key)} and erased = 1`).n;
}

/** How many values were set or replaced up to the head. Only a rewind changes that. */
function* countStateChanges(session: SessionRow): Query<number> {
  const { n } = yield* only<{ n: number }>`
    select count(*) + count(case when replaced_at between 1 and ${session.head} then 1 end) as n
    from session_state where ${inSession(session)} and seq <= ${session.head}`;
  return n;
}

export function* readSnapshot(key: SessionKey): Query<Snapshot> {
  const session = found(yield* one<Snapshot['session']>`select * from sessions where ${isSession(key)}`);
  const pins = yield* all<{ seq: number; pin: number }>`
    select seq, pin from events where ${inSession(key)} and hidden_at = 0 and pin > 0`;
  return {
    session,
    pins: new Map(pins.map(({ seq, pin }) => [seq, pin])),
    erased: yield* countErased(key),
    stateChanges: yield* countStateChanges(session),
  };
}

function* withWholeTexts(session: SessionKey, prompts: Row[]): Query<Row[]> {
  const whole: Row[] = [];
  for (const row of prompts) whole.push(row.base ? { ...row, ...(yield* readTexts(session, String(row.hash))) } : row);
  return whole;
}

/**
 * The rows that a rewind or a replacement would delete. They are exported first, so that the snapshot's own read
 * usually gets them all.
 */
export function fragileParts({ session }: Snapshot): Part[] {
  const { head } = session;
  const own = inSession(session);
  return [
    {
      shape: stateShape,
      ranges: [sql`replaced_at = 0`, sql`replaced_at > ${head}`].map((at) => sql`${own} and ${at} and seq <= ${head}`),
      key: ['key'],
      limit: ROWS,
      asOf: (row) => ({ ...row, replaced_at: 0 }),
    },
    {
      shape: stateShape,
      ranges: [sql`${own} and replaced_at > 0 and replaced_at <= ${head}`],
      key: ['replaced_at', 'key'],
      limit: ROWS,
    },
    { shape: taskShape, ranges: [own], key: ['id'], limit: ROWS },
    {
      shape: skipShape,
      ranges: [sql`${own} and first <= ${head}`],
      key: ['last'],
      limit: 1000,
      asOf: (row) => ({ ...row, last: Math.min(head, Number(row.last)) }),
    },
    { shape: forgottenSourceShape, ranges: [sql`${own} and seq <= ${head}`], key: ['seq'], limit: 1000 },
    {
      shape: summaryShape,
      ranges: [sql`${own} and through <= ${head}`],
      key: ['view', 'through'],
      limit: ROWS,
      asOf: (row) => ({
        ...row,
        activated: Number(row.activated) > head + 1 ? 0 : Number(row.activated),
        final: Number(row.final && Number(row.through) <= session.extracted_through),
      }),
    },
    {
      shape: epochShape,
      withNames: (rows) => withNamedSources(session, rows),
      ranges: [sql`${own} and number <= ${session.epoch}`],
      key: ['number'],
      limit: ROWS,
      asOf: (row) => (Number(row.ended_at) > head + 1 ? { ...row, ended_at: 0 } : row),
    },
    {
      shape: promptShape,
      withNames: (rows) => withWholeTexts(session, rows),
      ranges: [own],
      key: ['hash'],
      limit: ROWS,
    },
    { shape: correctionShape, ranges: [sql`${own} and head <= ${head}`], key: ['head'], limit: 1000 },
    { shape: unpinShape, ranges: [sql`${own} and written_at <= ${head}`], key: ['written_at'], limit: 1000 },
    { shape: writeKeyShape, ranges: [sql`${own} and head <= ${head}`], key: ['key'], limit: 1000 },
    ...versionShapes.map(([shape, key]) => ({
      shape,
      ranges: [sql`${own} and hidden_at <= ${head}`],
      key,
      limit: ROWS,
    })),
    { shape: usageShape, ranges: [isUsageOf(session)], key: ['at', 'id'], limit: 1000 },
  ];
}

/** The live events in order, then those that were rewound or replaced. */
export function eventParts({ session, pins }: Snapshot): Part[] {
  const { head } = session;
  const written = sql`${inSession(session)} and written_at <= ${head}`;
  const common = { shape: eventShape, limit: rowsPerRead(session) };
  const terse = (row: Row): Row => (row.written_at === row.seq ? { ...row, written_at: 0 } : row);
  return [
    {
      ...common,
      ranges: [sql`${written} and hidden_at = 0`, sql`${written} and hidden_at > ${head}`],
      key: ['seq'],
      asOf: (row) => terse({ ...row, hidden_at: 0, pin: pins.get(Number(row.seq)) ?? Pin.none }),
    },
    {
      ...common,
      ranges: [sql`${written} and hidden_at > 0 and hidden_at <= ${head}`],
      key: ['hidden_at', 'seq'],
      asOf: terse,
    },
  ];
}

function changedDuringExport({ name }: SessionRow, what: string): TurnkeepError {
  const message = `${what} while the session ${JSON.stringify(name)} was being exported; export it again`;
  return new TurnkeepError('CONFLICT', message, { reason: 'changed' });
}

export function* assertNotRewound({ session, stateChanges }: Snapshot): Query<void> {
  const hidden = yield* one`
    select 1 from events where ${inSession(session)} and hidden_at > ${session.head} and seq <= ${session.head} limit 1`;
  if (!hidden && (yield* countStateChanges(session)) === stateChanges) return;
  throw changedDuringExport(session, 'Events were rewound or replaced');
}

/**
 * Fails the export if an event was erased during it. The text cannot be reconstructed, and summaries that were already
 * exported may quote it.
 */
export function* assertNotErased({ session, erased }: Snapshot): Query<void> {
  yield* readSession(session);
  if (yield* firstRestored(session, session.head))
    throw changedDuringExport(session, 'Another version was switched to');
  if ((yield* countErased(session)) !== erased) throw changedDuringExport(session, 'An event was erased');
}
