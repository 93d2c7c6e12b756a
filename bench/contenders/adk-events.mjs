// The workload as ADK's events, for ADK's own service and for Turnkeep's.
import { timeAt } from '../harness/workload.mjs';

export const KEY = { appName: 'bench', userId: 'alice', sessionId: 'chat' };

let latest = 0;

/** ADK orders by time, so no two events may share one. A `live` event carries the present, as a runner's would. */
export function adkEvent({ n, role, content }, { live = false } = {}) {
  if (live) latest = Math.max(Date.now(), latest + 1);
  return {
    id: `event-${n}`,
    invocationId: `invocation-${n >> 1}`,
    author: role === 'user' ? 'user' : 'agent',
    timestamp: live ? latest : timeAt(n),
    content: { role: role === 'user' ? 'user' : 'model', parts: [{ text: content }] },
  };
}

export const adkTexts = ({ events }) => events.map(({ content }) => content?.parts[0].text);
