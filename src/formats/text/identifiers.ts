const WORD = /[\w@./-]{5,}/g;
const MAX_LENGTH = 200;
const FILE_NAME = /^[\w.-]*\w\w\.[a-z]{1,5}$/;

function isIdentifier(word: string): boolean {
  if (word.length < 5 || word.length > MAX_LENGTH) return false;
  if (/\w[/@]\w/.test(word) || FILE_NAME.test(word)) return true;
  return /\d/.test(word) && (/[a-z]/i.test(word) || /^\d[\d-]{5,}$/.test(word));
}

/**
 * Finds the words that a paraphrase would ruin: codes, hashes, paths, addresses, file names, dates, measures and long
 * numbers. Each is returned once, in order of appearance, until there are `most`.
 */
export function identifiersIn(text: string, most = Number.POSITIVE_INFINITY): string[] {
  const found = new Set<string>();
  for (const [match] of text.matchAll(WORD)) {
    if (found.size >= most) break;
    if (match.length > 2 * MAX_LENGTH) continue;
    const word = match.replace(/[./-]+$/, '').replace(/^\/\//, '');
    if (isIdentifier(word)) found.add(word);
  }
  return [...found];
}

/** Finds the names of code, which are written in `camelCase` or `snake_case`. Each is returned once. */
export function symbolsIn(text: string): string[] {
  const words = new Set(text.match(/\b[A-Za-z_]\w{5,80}\b/g));
  return [...words].filter((word) => /[a-z][A-Z]|[A-Za-z]_[A-Za-z]/.test(word));
}

/** Turns JSON's escaped line breaks and tabs into spaces, so that `\nsrc/a.ts` does not read as `nsrc/a.ts`. */
export function unescaped(text: string): string {
  return text.replace(/\\[\\nrt]/g, (sequence) => (sequence === '\\\\' ? '\\' : ' '));
}
