import { fold } from './fold.js';
import { LATIN, type Language, scriptOf, stopWordIn } from './languages.js';
import type { Sentence } from './sentences.js';

/** The prefix of a stem in a language other than English. It keeps such stems from matching English words. */
const STEM = '~';
const WORD = /^[\p{L}\p{M}]{2,40}$/u;
/** A text of unknown language gets the stems of every language, but only for this many words. */
const MAX_GUESSED = 30;

export const isAscii = (word: string): boolean => /^[ -~]*$/.test(word);

export function isStemTerm(term: string): boolean {
  return term.startsWith(STEM);
}

export function stemTerm(stem: string): string {
  return STEM + stem;
}

/** A word's different stems in these languages, folded. Stemmers of Latin script need its accents, and Arabic's has no use for vowels. */
export function stemsOf(word: string, languages: readonly Language[], shortest = 2): string[] {
  if (!WORD.test(word)) return [];
  const lower = word
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\u064b-\u0652]|\u0640/g, '');
  const stems = new Set(languages.map(({ stem }) => fold(stem(lower))));
  return [...stems].filter((stem) => stem.length >= shortest);
}

/** Returns a function that gives the stem terms of the words of a text. It must be called in the order of the text. */
export function stemmerFor(sentences: readonly Sentence[]): (word: string, start: number) => readonly string[] {
  const isShort = sentences.reduce((sum, { words }) => sum + words, 0) <= MAX_GUESSED;
  const known = new Map<Language, Map<string, string[]>>();
  let place = 0;
  let guessed = 0;

  function inLanguage(word: string, language: Language): string[] {
    const stems = known.get(language) ?? new Map<string, string[]>();
    const terms = stems.get(word) ?? stemsOf(word, [language]).map(stemTerm);
    known.set(language, stems.set(word, terms));
    return terms;
  }

  return (word, start) => {
    while (start >= (sentences[place]?.end ?? Number.POSITIVE_INFINITY)) place++;
    const isPlain = isAscii(word);
    const languages = (isPlain ? undefined : scriptOf(word)?.languages) ?? sentences[place]?.languages;
    if (languages?.length) {
      if (stopWordIn(word.toLowerCase()).some((language) => languages.includes(language))) return [];
      return languages.flatMap((language) => inLanguage(word, language));
    }
    const mayBeForeign = isPlain ? isShort && !languages : /\p{sc=Latin}/u.test(word);
    return mayBeForeign && guessed++ < MAX_GUESSED ? stemsOf(word, LATIN, 3).map(stemTerm) : [];
  };
}
