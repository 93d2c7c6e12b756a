import { asksTime, type Period, periodsIn } from './dates.js';
import { countTerms, isStopTerm } from './terms.js';

/** A query is read up to here, so that pasting a whole file costs no more than pasting a page. */
const MAX_CHARACTERS = 10_000;
const MAX_TERMS = 256;

/** What a query asks for. */
export interface Question {
  terms: string[];
  periods: Period[];
  asksTime: boolean;
}

export function questionOf(query: string, now: number): Question {
  const text = query.slice(0, MAX_CHARACTERS);
  const terms = [...countTerms(text).keys()];
  const telling = terms.filter((term) => !isStopTerm(term));
  return {
    terms: (telling.length > 0 ? telling : terms).slice(0, MAX_TERMS),
    periods: periodsIn(text, now),
    asksTime: asksTime(text),
  };
}
