import type { Steps } from '../../base/pace.js';
import { TERMS_PER_STEP, visitingTokens } from './terms.js';

const MAX_CHARACTERS = 1000;

interface Match {
  start: number;
  term: string;
}

/**
 * Returns a short `text` whole. Of a long one, returns the stretch with the best matches of `terms`, with `…` where it
 * was cut.
 */
export function* excerptOf(text: string, terms: readonly string[]): Steps<string> {
  if (text.length <= MAX_CHARACTERS) return text;
  const room = MAX_CHARACTERS - 2;
  const margin = MAX_CHARACTERS / 5;
  const focus = yield* focusOf(text, terms, room - 2 * margin);
  const start = Math.max(0, Math.min(focus - margin, text.length - room));
  const end = start + room;
  const stretch = text.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');
  return `${start > 0 ? '…' : ''}${stretch}${end < text.length ? '…' : ''}`;
}

/** Where the stretch of `width` characters with the best matches of `terms` starts: at a match, or else at 0. */
export function* focusOf(text: string, terms: readonly string[], width: number): Steps<number> {
  return yield* densest(yield* matchesIn(text, new Set(terms)), width);
}

function* matchesIn(text: string, wanted: Set<string>): Steps<Match[]> {
  const matches: Match[] = [];
  yield* visitingTokens([text], ({ start, word, terms }) => {
    for (const term of terms) {
      // A run of Chinese or Japanese is one long token, so the place inside it matters.
      if (wanted.has(term)) matches.push({ start: start + Math.max(0, word.indexOf(term)), term });
    }
  });
  return matches.sort((a, b) => a.start - b.start);
}

/**
 * The start of the best window of `width` characters. Each distinct term in a window scores, and a rare term scores
 * more.
 */
function* densest(matches: readonly Match[], width: number): Steps<number> {
  const totals = new Map<string, number>();
  for (const { term } of matches) totals.set(term, (totals.get(term) ?? 0) + 1);
  const worth = (term: string) => 1 + 1 / (totals.get(term) ?? 1);

  const inside = new Map<string, number>();
  let best = { start: 0, score: 0 };
  let score = 0;
  let next = 0;
  const count = (term: string, change: 1 | -1) => {
    const before = inside.get(term) ?? 0;
    inside.set(term, before + change);
    if (before === 0 || before + change === 0) score += change * worth(term);
  };
  for (const [index, { start, term }] of matches.entries()) {
    if ((index + 1) % TERMS_PER_STEP === 0) yield;
    for (let match = matches[next]; match && match.start < start + width; match = matches[++next]) count(match.term, 1);
    if (score > best.score + 1e-9) best = { start, score };
    count(term, -1);
  }
  return best.start;
}
