import { randomInt } from 'node:crypto';
import type { Usage, UsagePurpose } from '../api/usage.js';
import { id, integer, options } from '../base/check.js';
import { either, type Query, run, type Sql, sql } from './db/query.js';
import type { Runtime, SessionKey } from './runtime.js';
import { inSession, lockSession } from './sessions.js';

export const usageFields = options({
  inputTokens: integer(),
  outputTokens: integer(),
  cachedInputTokens: integer(),
  contextTokens: integer(),
  model: id,
});

/** Stores a provider's report for a locked session. One that gives no billed count is not stored. */
export function* recordUsage(session: SessionKey, purpose: UsagePurpose, usage: Usage, now: number): Query<void> {
  const { inputTokens, outputTokens, cachedInputTokens, model = null } = usage;
  if ((inputTokens ?? outputTokens ?? cachedInputTokens) === undefined) return;
  yield* run`
    insert into model_usage (owner, session, at, id, purpose, model, input_tokens, output_tokens, cached_tokens)
    values (${session.owner}, ${session.id}, ${now}, ${randomInt(2 ** 47)}, ${purpose}, ${model},
      ${inputTokens ?? 0}, ${outputTokens ?? 0}, ${cachedInputTokens ?? 0})`;
}

/** Runs a call of the summariser or the extractor, and stores the usage that it reports, even if the call fails. */
export async function withUsage<T>(
  runtime: Runtime,
  session: SessionKey,
  purpose: UsagePurpose,
  call: (reportUsage: (usage: Usage) => void) => Promise<T>,
): Promise<T> {
  const reports: Usage[] = [];
  function* recordAll(): Query<void> {
    yield* lockSession(session);
    for (const usage of reports) yield* recordUsage(session, purpose, usage, runtime.now());
  }
  try {
    return await call((usage) => void reports.push(usageFields(usage, 'the reported usage')));
  } finally {
    if (reports.length > 0) await runtime.db.write(recordAll);
  }
}

/** `inSession` for `model_usage`. `likely` tells SQLite that an owner has many rows, which it would otherwise all read. */
export function isUsageOf(session: SessionKey): Sql {
  const sqlite = sql`likely(owner = ${session.owner}) and session = ${session.id}`;
  return sql`${either({ sqlite, postgres: inSession(session) })}`;
}

/** Before a session is erased: its reports stay in the user's totals, so that deleting a chat resets no quota. */
export function detachUsage(session: SessionKey): Query<void> {
  return run`update model_usage set session = 0 where ${isUsageOf(session)}`;
}
