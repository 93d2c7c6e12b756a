import type { Query } from '../db/query.js';
import { formatOf } from '../formats/index.js';
import { rowsPerRead } from '../log/event-row.js';
import type { SessionRow } from '../log/session-row.js';
import { type Loaded, loaded, messagesBetween, type Scope } from './messages.js';
import type { Policy } from './policy.js';

/** How many more messages are read, once twice the budget is spent, to find the start of a step. */
const MAX_STEP = 512;

export interface Tail {
  messages: Loaded[];
  /** False if there is more after the cut than could ever fit; `messages` are then the newest. */
  whole: boolean;
}

/**
 * Reads back from the head to `cut`, or until the budget is certainly spent: this is Bounded load.
 * Messages up to `fitted` are known to have fitted, in some form, and do not count.
 */
export function* readTail(
  scope: Scope & { session: SessionRow },
  policy: Policy,
  { cut, fitted = 0 }: { cut: number; fitted?: number },
): Query<Tail> {
  const { session } = scope;
  const format = formatOf(session.format);
  const limit = rowsPerRead(session, Math.min(512, Math.ceil(policy.budget / 16)));
  const newest: Loaded[] = [];
  let left = policy.budget;
  let spareRows = rowsPerRead(session, MAX_STEP);
  for (let through = scope.at ?? session.head; ; ) {
    const rows = yield* messagesBetween(scope, cut, through, { order: 'desc', limit });
    for (const row of rows) {
      // A step is read whole, so that no cut parts a call from its results.
      const last = newest.at(-1)?.outline.role;
      const message = loaded(format, row);
      const splitsStep =
        last === 'tool' || (last === 'assistant' && format.splitsReplies && message.outline.role === last);
      if (left < -policy.budget) spareRows--;
      if (left < 0 && (!splitsStep || spareRows < 0)) return { messages: newest.reverse(), whole: false };
      newest.push(message);
      if (row.seq > fitted) left -= Math.max(1, Math.min(row.tokens - row.signed_tokens, policy.previewAbove / 2));
      through = row.seq - 1;
    }
    if (rows.length < limit) return { messages: newest.reverse(), whole: true };
  }
}
