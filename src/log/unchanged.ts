import { one, type Query } from '../db/query.js';
import type { SessionKey } from '../runtime.js';
import { inSession } from './session-row.js';

/**
 * Whether the events up to `through` are still what they were when the head was `head`. Work done outside a
 * transaction asks this, under the session's lock, before it stores its result.
 */
export function* isUnchanged(
  session: SessionKey,
  { head, through }: { head: number; through: number },
): Query<boolean> {
  return !(yield* one`
    select 1 from events where ${inSession(session)} and hidden_at > ${head} and seq <= ${through} limit 1`);
}
