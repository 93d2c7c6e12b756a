import type { Summary as PublicSummary, Window } from '../api/context.js';
import { currentEpoch } from '../context/epochs.js';
import { type MessageRow, messagesAt, messagesBetween, pinnedMessages } from '../context/messages.js';
import { policyOf } from '../context/policy.js';
import { summaryText } from '../context/summary-text.js';
import { only, type Query } from '../db/query.js';
import { formatOf } from '../formats/index.js';
import { rootOf } from '../identity/users.js';
import type { ViewKey } from '../log/branch.js';
import { toEvent } from '../log/event-row.js';
import { readSession } from '../log/session-row.js';
import type { SessionRef } from '../runtime.js';
import { readSessionState } from '../state/session-state.js';
import { appValues, userValues } from '../state/shared-state.js';
import { decode } from '../values/codec.js';
import type { OpenScope } from './situation.js';
import { activeSummary, type Summary } from './summaries.js';

function* publicSummary(scope: OpenScope, summary: Summary): Query<PublicSummary> {
  const { through, meta } = summary;
  let text = summary.given && summary.textThrough === through ? summary.text : null;
  if (text === null) {
    const shown = (yield* currentEpoch(scope))?.summary;
    const policy = policyOf(scope.session);
    text = shown ? (JSON.parse(shown) as string) : summaryText(summary, policy.summaryCap(policy.budget));
  }
  return { text, through, degraded: !summary.final, ...(meta !== null && { meta: decode(meta) }) };
}

/** The pins that the summary has passed, and the user's request if none follows it. */
function* carriedPast(scope: OpenScope, summary: Summary, hasRequest: boolean): Query<MessageRow[]> {
  const pins = (yield* pinnedMessages(scope, true)).filter(({ seq }) => seq <= summary.through);
  const { request } = summary.digest;
  if (hasRequest || request === undefined || pins.some(({ seq }) => seq === request)) return pins;
  return [...pins, ...(yield* messagesAt(scope, [request], true))].sort((a, b) => a.seq - b.seq);
}

export function* readWindow<M>(ref: SessionRef, view: ViewKey): Query<Window<M>> {
  const format = formatOf(ref.format);
  const session = yield* readSession(ref);
  const scope = { session, view };
  const summary = yield* activeSummary(scope);
  const everything = { limit: Number.MAX_SAFE_INTEGER, meta: true };
  const tail = (yield* messagesBetween(scope, summary?.through ?? 0, session.head, everything)).map(toEvent<M>);
  const hasRequest = tail.some(({ message, erased }) => !erased && format.outline(message).role === 'user');
  const carried = summary ? yield* carriedPast(scope, summary, hasRequest) : [];
  const { root } = yield* only<{ root: number }>`select ${rootOf(session.owner)} as root`;
  return {
    ...(summary && { summary: yield* publicSummary(scope, summary) }),
    events: [...carried.map(toEvent<M>), ...tail],
    state: { session: yield* readSessionState(ref), user: yield* userValues(root), app: yield* appValues(session.app) },
    head: session.head,
  };
}
