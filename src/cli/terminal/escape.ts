/** Control characters, which a terminal obeys, and the marks that break or reorder a line. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Text for one line or one cell. */
export function safeLine(text: string): string {
  return text.replace(UNSAFE, escaped);
}

/** Text that keeps its line breaks and tabs. */
export function safeText(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, (found) => ('\n\t'.includes(found) ? found : escaped(found)));
}

/** JSON that parses back to the same value. `JSON.stringify` alone lets DEL and the C1 controls through. */
export function safeJson(value: unknown, indent?: number): string {
  return safeText(JSON.stringify(value, undefined, indent));
}
