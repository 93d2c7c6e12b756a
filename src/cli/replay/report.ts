import type { Format } from '../../index.js';

/** What one way of building requests came to. */
export interface Tally {
  /** Prompt tokens over all requests. */
  tokens: number;
  /** The largest request. */
  peak: number;
  /** The prompt tokens that repeat the start of the request before, which a provider's cache could reuse. */
  cacheable: number;
  /** The needed identifiers that were in the request. */
  kept: number;
}

export const STRATEGIES = ['full', 'trimming', 'turnkeep'] as const;

export interface Totals extends Record<(typeof STRATEGIES)[number], Tally> {
  messages: number;
  toolCalls: number;
  requests: number;
  compactions: number;
  /** Identifiers that a tool call used and that had appeared before the request that it answered. */
  needed: number;
}

export interface SessionReport extends Totals {
  id: string;
  format: Format;
  /** The size of each request with the whole history, and as Turnkeep built it. */
  sizes: { full: number; turnkeep: number; compacted: boolean }[];
}

export interface Report extends Totals {
  budget: number;
  sessions: SessionReport[];
}

export function emptyTotals(): Totals {
  const tally = (): Tally => ({ tokens: 0, peak: 0, cacheable: 0, kept: 0 });
  const counts = { messages: 0, toolCalls: 0, requests: 0, compactions: 0, needed: 0 };
  return { ...counts, full: tally(), trimming: tally(), turnkeep: tally() };
}

export function reportOf(budget: number, sessions: SessionReport[]): Report {
  const totals = emptyTotals();
  for (const session of sessions) {
    for (const key of ['messages', 'toolCalls', 'requests', 'compactions', 'needed'] as const)
      totals[key] += session[key];
    for (const strategy of STRATEGIES) {
      for (const key of ['tokens', 'cacheable', 'kept'] as const) totals[strategy][key] += session[strategy][key];
      totals[strategy].peak = Math.max(totals[strategy].peak, session[strategy].peak);
    }
  }
  return { budget, ...totals, sessions };
}
