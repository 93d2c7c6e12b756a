import type { Fact } from '../api/memory.js';
import type { Extractor } from '../api/models.js';
import { all, type Query, sql } from '../db/query.js';
import { hasCode, messageOf, TurnkeepError } from '../errors.js';
import { untilAborted } from '../jobs/deadline.js';
import { Pin } from '../log/event-row.js';
import { inSession, type SessionRow } from '../log/session-row.js';
import type { Runtime } from '../runtime.js';
import { type Batch, readBatch } from './batch.js';
import { checkFacts } from './facts.js';

export interface Attempt {
  runtime: Runtime;
  extractor: Extractor;
  signal: AbortSignal;
}

/** What became of a batch: its facts, the error of an event that fails alone, or the advice to try fewer events. */
export type Outcome = { facts: Fact[] } | { error: string } | 'split';

const MAX_ERROR_CHARACTERS = 500;

export async function ask({ extractor, signal }: Attempt, { events, known }: Batch): Promise<{ facts: Fact[] }> {
  if (events.length === 0) return { facts: [] };
  // The extractor gets copies, since its answer is checked against what it was given.
  const input = structuredClone({ events, known });
  try {
    return { facts: checkFacts(await untilAborted([signal], async (signal) => extractor({ ...input, signal }))) };
  } catch (cause) {
    if (signal.aborted || hasCode(cause, 'UNAVAILABLE')) throw cause;
    throw new TurnkeepError('UNAVAILABLE', `The extractor failed: ${messageOf(cause)}`, {}, { cause });
  }
}

/** A failure that might be the fault of the events comes back as a value. Any other is thrown. */
async function tryAsking(attempt: Attempt, batch: Batch): Promise<{ facts: Fact[] } | { failure: unknown }> {
  try {
    return await ask(attempt, batch);
  } catch (failure) {
    if (attempt.signal.aborted || (hasCode(failure, 'UNAVAILABLE') && failure.details?.outage)) throw failure;
    return { failure };
  }
}

/** Single events to try the extractor on: the one before `seq`, the next two, and the session's last. None is skipped. */
function* controlsFor(session: SessionRow, seq: number): Query<Batch[]> {
  const messages = sql`
    select seq from events e where ${inSession(session)} and hidden_at = 0 and message is not null and pin <> ${Pin.leading}
      and not exists (select 1 from skips where ${inSession(session)} and last >= e.seq and first <= e.seq)`;
  const rows = [
    ...(yield* all<{ seq: number }>`${messages} and seq < ${seq} order by seq desc limit 1`),
    ...(yield* all<{ seq: number }>`${messages} and seq > ${seq} order by seq limit 2`),
    ...(yield* all<{ seq: number }>`${messages} and seq > ${seq} order by seq desc limit 1`),
  ];
  const controls: Batch[] = [];
  for (const only of new Set(rows.map((row) => row.seq))) {
    controls.push(yield* readBatch(session, { first: only, last: only }, 1));
  }
  return controls.filter(({ events }) => events.length > 0);
}

async function worksOnAny(attempt: Attempt, controls: Batch[]): Promise<boolean> {
  for (const control of controls) if ('facts' in (await tryAsking(attempt, control))) return true;
  return false;
}

/**
 * Asks about a batch that has been failing. An event is blamed only if it fails alone twice, and the extractor
 * succeeds on another event after each time. Otherwise it is an outage, and the failure is thrown.
 */
export async function askWarily(attempt: Attempt, batch: Batch): Promise<Outcome> {
  const [event, ...others] = batch.events;
  for (let round = 1; ; round++) {
    const outcome = await tryAsking(attempt, batch);
    if ('facts' in outcome) return outcome;
    if (!event || others.length > 0) return 'split';
    const controls = await attempt.runtime.db.read(() => controlsFor(batch.session, event.seq));
    if (!(await worksOnAny(attempt, controls))) throw outcome.failure;
    if (round === 2) return { error: messageOf(outcome.failure).slice(0, MAX_ERROR_CHARACTERS) };
  }
}
