import type { Summary as PublicSummary, Window } from '../api/context.js';
import { currentEpoch, type EpochRow } from '../context/epochs.js';
import { originals } from '../context/messages.js';
import { policyOf } from '../context/policy.js';
import { summaryText } from '../context/summary-text.js';
import { one, type Query, together } from '../db/query.js';
import { formatOf } from '../formats/index.js';
import { rootOf } from '../identity/users.js';
import type { ViewKey } from '../log/branch.js';
import { toEvent } from '../log/event-row.js';
import { readSession, type SessionRow } from '../log/session-row.js';
import type { SessionRef } from '../runtime.js';
import { readSessionState } from '../state/session-state.js';
import { appValues, userValues } from '../state/shared-state.js';
import { decode } from '../values/codec.js';
import { activeSummary, type Summary } from './summaries.js';

function textOf(summary: Summary, session: SessionRow, epoch: EpochRow | undefined): string {
  if (summary.given && summary.textThrough >= summary.through && summary.text !== null) return summary.text;
  if (epoch?.summary) return JSON.parse(epoch.summary);
  const policy = policyOf(session);
  return summaryText(summary, policy.summaryCap(policy.budget));
}

function publicSummary(summary: Summary, text: string): PublicSummary {
  const { through, meta, final } = summary;
  return { text, through, degraded: !final, ...(meta !== null && { meta: decode(meta) }) };
}

export function* readWindow<M>(ref: SessionRef, view: ViewKey): Query<Window<M>> {
  const scope = { session: ref, view };
  const [session, summary, epoch, pins, sessionState, group] = yield* together(
    readSession(ref),
    activeSummary(scope),
    currentEpoch(scope),
    originals.pinned(scope),
    readSessionState(ref),
    one<{ root: number }>`select ${rootOf(ref.owner)} as root`,
  );
  const cut = summary?.through ?? 0;
  const [rows, user, app] = yield* together(
    originals.between(scope, cut, session.head),
    userValues(group?.root ?? ref.owner),
    appValues(session.app),
  );

  const format = formatOf(ref.format);
  const tail = rows.map(toEvent<M>);
  const carried = pins.filter(({ seq }) => seq <= cut);
  const hasRequest = tail.some(({ message, erased }) => !erased && format.outline(message).role === 'user');
  const request = hasRequest ? undefined : summary?.digest.request;
  if (request !== undefined && !carried.some(({ seq }) => seq === request)) {
    carried.push(...(yield* originals.at(scope, [request])));
  }
  return {
    ...(summary && { summary: publicSummary(summary, textOf(summary, session, epoch)) }),
    events: [...carried.sort((a, b) => a.seq - b.seq).map(toEvent<M>), ...tail],
    state: { session: sessionState, user, app },
    head: session.head,
  };
}
