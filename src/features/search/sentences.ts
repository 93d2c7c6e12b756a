// Tells the language of each sentence in Latin script by its stop words. A wrong guess only adds or omits some stems.
import { atOnce, type Steps } from '../../base/pace.js';
import { isStopWord } from './english.js';
import { type Language, stopWordIn } from './languages.js';

const WORD_OR_END = /([\p{sc=Latin}\p{N}_'’]{1,64})|[.!?](?=\s)|\n/gu;
/** A sentence is taken for another language than English only on this many of its stop words. */
const MIN_EVIDENCE = 2;
const MAX_LANGUAGES = 4;
const CHARACTERS_PER_STEP = 32 * 1024;

/** Stop words elsewhere that are words, names or commands in English. They say nothing of a text's language. */
const ALSO_ENGLISH = new Set(
  `ad ai ali anna ben bin bis biz care come con cu dan del den dig dog door dove du ed ella end era eu ex face fare fin
  fur ha han hat hay jo kim lei man mia mind mine min mit men met ok os pic per plus poco pour sale sea sean sin sit solo
  son su sub sue ton usa van var via vie want war`.split(/\s+/),
);

export function isAlsoEnglish(word: string): boolean {
  return ALSO_ENGLISH.has(word);
}

export interface Sentence {
  /** The offset at which the next one begins. */
  end: number;
  words: number;
  /** The languages that it seems to be in: none if that is English, and undefined if it does not show. */
  languages: readonly Language[] | undefined;
}

function mostVoted(votes: Map<Language, number>): Language[] {
  const most = Math.max(...votes.values());
  return [...votes.keys()].filter((language) => votes.get(language) === most).slice(0, MAX_LANGUAGES);
}

function verdict(english: number, votes: Map<Language, number>): Sentence['languages'] {
  const other = votes.size > 0 ? Math.max(...votes.values()) : 0;
  if (english > other) return [];
  return other > english && other >= MIN_EVIDENCE ? mostVoted(votes) : undefined;
}

/** A text's sentences. One whose language does not show takes that of the whole text, if that shows. */
export function sentencesOf(text: string): Sentence[] {
  return atOnce(findingSentences(text));
}

export function* findingSentences(text: string): Steps<Sentence[]> {
  const sentences: Sentence[] = [];
  const whole = { english: 0, votes: new Map<Language, number>() };
  const votes = new Map<Language, number>();
  let english = 0;
  let words = 0;
  let pause = CHARACTERS_PER_STEP;

  function close(end: number): void {
    sentences.push({ end, words, languages: verdict(english, votes) });
    whole.english += english;
    for (const [language, count] of votes) whole.votes.set(language, (whole.votes.get(language) ?? 0) + count);
    if (votes.size > 0) votes.clear();
    english = words = 0;
  }

  for (const { 1: found, index } of text.matchAll(WORD_OR_END)) {
    if (index > pause) {
      pause = index + CHARACTERS_PER_STEP;
      yield;
    }
    if (found === undefined) {
      if (words > 0) close(index);
      continue;
    }
    const word = found.toLowerCase();
    words++;
    if (isStopWord(word)) english++;
    // Single letters are variables in code, though some are also words.
    if (isAlsoEnglish(word) || (word.length === 1 && !/[aeioyàèé]/.test(word))) continue;
    for (const language of stopWordIn(word)) votes.set(language, (votes.get(language) ?? 0) + 1);
  }
  close(Number.POSITIVE_INFINITY);
  const overall = verdict(whole.english, whole.votes);
  for (const sentence of sentences) sentence.languages ??= overall;
  return sentences;
}
