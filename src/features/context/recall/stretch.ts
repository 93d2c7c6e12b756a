import type { Steps } from '../../../base/pace.js';
import { focusOf } from '../../search/excerpt.js';

/** The gap after a sentence or a line. */
const BREAK = /(?<=[.!?])\s+|(?<=[。！？])\s*|\n\s*/g;
/** The most by which a quote grows at either end so as to hold whole sentences. */
const MAX_SLACK = 200;

function breaksIn(text: string, from: number, to: number): { start: number; end: number }[] {
  const offset = Math.max(0, from);
  return Array.from(text.slice(offset, to).matchAll(BREAK), ({ 0: gap, index }) => ({
    start: offset + index,
    end: offset + index + gap.length,
  }));
}

/** The part of `text` to quote: all of it if it is short, else about `length` characters around the best matches. */
export function* stretchOf(
  text: string,
  terms: readonly string[],
  length: number,
): Steps<{ start: number; end: number }> {
  const slack = Math.min(MAX_SLACK, Math.floor(length * 0.7));
  if (text.length <= length + slack) return { start: 0, end: text.length };
  const focus = Math.min(yield* focusOf(text, terms, length), text.length - length);
  const start = breaksIn(text, focus - slack, focus).at(-1)?.end ?? (focus <= slack ? 0 : focus);
  const least = start + length;
  const end = breaksIn(text, least, least + slack)[0]?.start ?? (least + slack >= text.length ? text.length : least);
  return { start, end };
}
