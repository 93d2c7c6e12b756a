import type { Steps } from '../../base/pace.js';
import { isStopWord, stemOf } from './english.js';
import { fold } from './fold.js';
import { scriptOf } from './languages.js';
import { findingSentences, sentencesOf } from './sentences.js';
import { isAscii, stemmerFor } from './stems.js';

/** Scripts in which spaces do not mark words. */
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ーｰﾞﾟ\u3099\u309a]`;
// Every repetition is bounded, so a megabyte without a space is many short tokens and not one huge term.
const LETTERS = String.raw`[[[\p{L}\p{N}\p{M}\u00ad]--\p{Variation_Selector}]--${UNSPACED}]{1,128}`;
const TOKEN = new RegExp(
  String.raw`(${UNSPACED}{1,1024})|${LETTERS}(?:[\-_.\/\\:@'’]{1,3}${LETTERS}){0,16}|\p{Extended_Pictographic}`,
  'gv',
);
const CONTRACTION = /['’](?:s|d|m|ll|re|ve)$|^\p{L}+n['’]t$/iu;
const CONNECTOR = /[-_./\\:@'’]+/;
const CAMEL_CASE_BOUNDARY =
  /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L}{2})(?=\p{N}+$)|(?<=^\p{N}+)(?=\p{L}+$)/u;
const MAX_CAMEL_CASE_PARTS = 8;

/** The prefix of a stop word's term. Stop words are indexed, but are used only by a query that has no other words. */
const STOP = ' ';

/** The term under which a word is found in any language: folded, and stemmed as if it were English. */
export function termOf(word: string): string {
  const folded = fold(word);
  const isStop = isAscii(folded) ? isStopWord(folded) : scriptOf(folded)?.isStopWord(folded);
  return isStop ? STOP + folded : stemOf(folded);
}

/**
 * Splits a camelCase word. A word with very many parts is encoded data and is not split, since its fragments would only
 * swell the index.
 */
function camelCaseParts(word: string): string[] {
  const parts = word.split(CAMEL_CASE_BOUNDARY, MAX_CAMEL_CASE_PARTS + 1);
  return parts.length > MAX_CAMEL_CASE_PARTS ? [] : parts;
}

/** The terms of short plain words, which make up most of any text. Longer ones could keep their whole text in memory. */
const knownTerms = new Map<string, string>();
const KNOWN = { words: 20_000, characters: 12 };

/** `src/db/userStore.ts` is found whole, as `userStore.ts`, as `userStore`, and as `user` or `store`. */
function spacedTerms(token: string): string[] {
  const known = knownTerms.get(token);
  if (known !== undefined) return [known];
  if (/^[A-Z]?[a-z]+$/.test(token)) {
    const term = termOf(token);
    if (knownTerms.size === KNOWN.words) knownTerms.clear();
    if (token.length <= KNOWN.characters) knownTerms.set(token, term);
    return [term];
  }
  const whole = token.replace(CONTRACTION, '');
  const segments = whole.split(/[/\\:]+/);
  const words = whole.split(CONNECTOR);
  const pieces = new Set([whole, ...segments, ...words, ...words.flatMap(camelCaseParts)]);
  return [...new Set([...pieces].map(termOf))].filter((term) => term !== '');
}

/** The words that a token joins with hyphens or apostrophes, as in `l'hôtel`. */
export function wordsIn(token: string): string[] {
  return token.split(/[-'’]/);
}

/** The terms of a script without spaces: each character, and each pair of adjacent characters. */
function unspacedTerms(token: string): string[] {
  const characters = [...token.normalize('NFKC')];
  return characters.flatMap((character, index) => (index ? [characters[index - 1] + character, character] : character));
}

/** A word, with its place in the text and the terms under which it is found. */
interface Token {
  start: number;
  word: string;
  terms: string[];
}

/** The words of `text` in order. */
export function* tokensOf(text: string, sentences = sentencesOf(text)): Generator<Token> {
  const stemsAt = stemmerFor(sentences);
  for (const { 0: word, 1: unspaced, index: start } of text.matchAll(TOKEN)) {
    const terms = unspaced ? unspacedTerms(word) : spacedTerms(word);
    if (!unspaced && !terms.every(isStopTerm)) {
      for (const part of terms.length > 1 ? wordsIn(word) : [word]) {
        for (const stem of stemsAt(part, start)) if (!terms.includes(stem)) terms.push(stem);
      }
    }
    yield { start, word, terms };
  }
}

/** Analysing this many terms takes a few milliseconds. */
export const TERMS_PER_STEP = 4096;

/** `tokensOf` in steps, for texts that may be long or many. `visit` is also given the index of the token's text. */
export function* visitingTokens(texts: readonly string[], visit: (token: Token, index: number) => void): Steps<void> {
  let work = 0;
  for (const [index, text] of texts.entries()) {
    for (const token of tokensOf(text, yield* findingSentences(text))) {
      visit(token, index);
      // A long word takes long to split, however few terms come of it.
      work += token.terms.length + (token.word.length >> 3);
      if (work < TERMS_PER_STEP) continue;
      work = 0;
      yield;
    }
  }
}

export function isStopTerm(term: string): boolean {
  return term.startsWith(STOP);
}

/** How often each term occurs in `text`. */
export function countTerms(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { terms } of tokensOf(text)) for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + 1);
  return counts;
}
