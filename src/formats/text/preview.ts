import { mediaIn } from '../common/media.js';
import { fileText } from '../common/media-bytes.js';
import type { MessageFormat } from '../format.js';
import { plainText } from '../plain-text.js';
import { identifiersIn, unescaped } from './identifiers.js';
import { countMessage, countTokens } from './tokens.js';

/** Shorter texts stay whole: the notice would take more room than they do. */
const MIN_CHARACTERS = 100;
const SCANNED_CHARACTERS = 1_000_000;
/** By how much a preview's notice and framing may exceed its limit. */
const NOTICE_TOKENS = 64;
/** A preview keeps its media if they take at most this share of its limit. */
export const MEDIA_SHARE = 0.75;

/** The start and end of `text` in about `length` characters, with a notice that lists the identifiers in the omitted middle. */
function excerpt(text: string, length: number, seq: number | undefined, wordsIn = identifiersIn): string {
  if (text.length <= Math.max(length, MIN_CHARACTERS)) return text;
  const kept = Math.max(0, length - MIN_CHARACTERS);
  const middle = text.slice(
    Math.floor(kept * 0.45),
    Math.min(text.length - Math.floor(kept * 0.1), SCANNED_CHARACTERS),
  );
  let mentions = '';
  const room = kept * 0.35;
  // A word has at least five characters, so this is several times as many as fit.
  for (const word of wordsIn(unescaped(middle), room)) {
    if (mentions.length + word.length < room) mentions += ` ${word}`;
  }
  const rest = kept - mentions.length;
  const start = text.slice(0, Math.floor(rest * 0.75));
  const end = text.slice(text.length - Math.floor(rest * 0.25));
  const notice = [
    `${text.length - start.length - end.length} characters left out`,
    seq !== undefined && `the original is event #${seq}`,
    mentions && `they mention:${mentions}`,
  ];
  return `${start}\n[… ${notice.filter(Boolean).join('; ')} …]\n${end}`.toWellFormed();
}

/** Calls `make` with ever fewer characters until its result is within `limit` tokens, or cannot shrink further. */
function shrink<T>(
  limit: number,
  make: (length: number) => { value: T; tokens: number },
): { value: T; tokens: number } {
  for (let length = limit * 4; ; ) {
    const made = make(length);
    if (made.tokens <= limit || length === 0) return made;
    length = Math.floor(length * Math.min(0.9, limit / made.tokens));
    if (length < MIN_CHARACTERS) length = 0;
  }
}

/** Shortens `text` to `limit` tokens. The notice of what was left out is kept even if it alone exceeds the limit. */
export function shortenText(text: string, limit: number, seq?: number): string {
  if (text.length <= limit * 16 && countTokens(text) <= limit) return text;
  return shrink(limit, (length) => {
    const value = excerpt(text, length, seq);
    return { value, tokens: countTokens(value) };
  }).value;
}

export function withReferences<M>(
  format: MessageFormat<M>,
  message: M,
  seq: number,
  keeps?: (part: object) => boolean,
): M {
  return format.withoutMedia(message, (label) => `[${label} left out; the original is event #${seq}]`, keeps);
}

/** The tokens of a message that shortening its text cannot free: those of media, mostly. */
export function opaqueTokens<M>(format: MessageFormat<M>, message: M): number {
  const files = mediaIn(message).flatMap((media) => fileText(media) ?? []);
  return files.reduce((sum, text) => sum + countTokens(text), format.size(message).tokens);
}

/** The largest length limit under which the texts add up to at most `total`. `lengths` must be ascending. */
function fairShare(lengths: number[], total: number): number {
  let left = total;
  for (const [index, length] of lengths.entries()) {
    const share = left / (lengths.length - index);
    if (length > share) return Math.floor(share);
    left -= length;
  }
  return total;
}

/**
 * Shortens a message to `limit` tokens, or as far as its structure allows. The longest texts are cut first.
 * `wordsIn` finds the words that the notice lists.
 */
export function previewOf<M>(
  format: MessageFormat<M>,
  message: M,
  seq: number,
  limit: number,
  wordsIn = identifiersIn,
): { value: M; tokens: number } {
  const base = opaqueTokens(format, message) > limit * MEDIA_SHARE ? withReferences(format, message, seq) : message;
  const lengths: number[] = [];
  format.mapText(base, (text) => {
    lengths.push(text.length);
    return text;
  });
  lengths.sort((a, b) => a - b);
  return shrink(limit, (length) => {
    const share = fairShare(lengths, length);
    const value = format.mapText(base, (text) => excerpt(text, share, seq, wordsIn));
    return { value, tokens: countMessage(format, value) };
  });
}

/**
 * Shortens a user message. The latest one is in every context and so must always fit: if its structure cannot shrink,
 * as with many short parts, it is flattened to one text first.
 */
export function previewOfRequest<M>(
  format: MessageFormat<M>,
  message: M,
  seq: number,
  limit: number,
): { value: M; tokens: number } {
  const preview = previewOf(format, message, seq, limit);
  if (preview.tokens <= limit + NOTICE_TOKENS) return preview;
  const text = plainText(format.content(withReferences(format, message, seq))).toWellFormed();
  return previewOf(format, format.note(text || `[left out; the original is event #${seq}]`), seq, limit);
}
