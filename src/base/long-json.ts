// Parses a long JSON text in steps. `JSON.parse` still does all the parsing, but is given a few members at a time, since
// on millions of small objects it would hold the event loop for a second.
import type { Steps } from './pace.js';

/** About how many characters are parsed or scanned in one step. */
export const PIECE = 64 * 1024;

const [QUOTE, COMMA, BACKSLASH, OPEN, CLOSE] = [0x22, 0x2c, 0x5c, 0x7b, 0x7d];
/** With this bit set, a square bracket reads as a brace. */
const BRACE = 0x20;

/** The text of some members of an array or object. A member that is itself `long` has a piece of its own. */
interface Piece {
  from: number;
  to: number;
  long: Container | undefined;
}

/** An array or an object, which the scan cuts into pieces at its commas. */
class Container {
  readonly pieces: Piece[] = [];
  /** The index of its closing bracket. */
  end = 0;
  #from: number;
  #lastComma = -1;
  #long: Container | undefined;

  constructor(readonly start: number) {
    this.#from = start + 1;
  }

  passComma(index: number): void {
    this.#lastComma = index;
    if (this.#long || index - this.#from > PIECE) this.cut(index);
  }

  passLong(member: Container): void {
    if (this.#lastComma >= this.#from) this.cut(this.#lastComma);
    this.#long = member;
  }

  cut(index: number): void {
    this.pieces.push({ from: this.#from, to: index, long: this.#long });
    this.#from = index + 1;
    this.#long = undefined;
  }
}

/** Thrown before anything is parsed, because `JSON.parse` takes seconds on megabytes of brackets. */
export class TooDeep extends Error {}

function isEscaped(text: string, index: number): boolean {
  let backslashes = 0;
  while (text.charCodeAt(index - backslashes - 1) === BACKSLASH) backslashes++;
  return backslashes % 2 === 1;
}

/** Finds the pieces of a text. It checks nothing but the depth: a text that is not JSON has a piece that is not. */
class Scan {
  index = 0;
  /** The outermost array or object, if it is long. */
  root: Container | undefined;
  readonly #open: Container[] = [];
  #inString = false;

  constructor(
    private readonly text: string,
    private readonly maxDepth: number,
  ) {}

  step(): void {
    const { text } = this;
    const end = Math.min(text.length, this.index + PIECE);
    let [index, inString] = [this.index, this.#inString];
    for (; index < end; index++) {
      if (inString) {
        const quote = text.indexOf('"', index);
        index = quote < 0 ? text.length : quote;
        inString = isEscaped(text, index);
        continue;
      }
      const code = text.charCodeAt(index);
      if (code === QUOTE) inString = true;
      else if (code === COMMA) this.#open.at(-1)?.passComma(index);
      else if ((code | BRACE) === CLOSE) this.#close(index);
      else if ((code | BRACE) === OPEN && this.#open.push(new Container(index)) > this.maxDepth) throw new TooDeep();
    }
    [this.index, this.#inString] = [index, inString];
  }

  #close(index: number): void {
    const closed = this.#open.pop();
    if (!closed || index - closed.start <= PIECE) return;
    closed.cut(index);
    closed.end = index;
    const parent = this.#open.at(-1);
    if (parent) parent.passLong(closed);
    else this.root = closed;
  }
}

/** The text of a piece, with a zero in the place of its long member. */
function textOf(text: string, { from, to, long }: Piece): string {
  return long ? `${text.slice(from, long.start)} 0 ${text.slice(long.end + 1, to)}` : text.slice(from, to);
}

const ORDINARY = { writable: true, enumerable: true, configurable: true };

function* assembling(text: string, { start, end, pieces }: Container): Steps<unknown> {
  const whole: unknown[] | object = text[start] === '[' ? [] : {};
  for (const piece of pieces) {
    const parsed: unknown[] | object = JSON.parse(text[start] + textOf(text, piece) + text[end]);
    const members = Array.isArray(parsed) ? parsed : Object.entries(parsed);
    if (members.length === 0 && pieces.length > 1) throw new SyntaxError('A comma has no member beside it');
    const long = piece.long && (yield* assembling(text, piece.long));
    for (const member of members) {
      if (Array.isArray(whole)) whole.push(long ?? member);
      // Not assigned, since a key may be `__proto__`.
      else Object.defineProperty(whole, member[0], { value: long ?? member[1], ...ORDINARY });
    }
    yield;
  }
  return whole;
}

/** Returns what `JSON.parse` does, and throws what it throws, or `TooDeep`. */
export function* parsing(text: string, maxDepth = Number.POSITIVE_INFINITY): Steps<unknown> {
  const scan = new Scan(text, maxDepth);
  for (scan.step(); scan.index < text.length; scan.step()) yield;
  const { root } = scan;
  if (!root) return JSON.parse(text);
  try {
    if (JSON.parse(textOf(text, { from: 0, to: text.length, long: root })) === 0) return yield* assembling(text, root);
  } catch {
    // Parsing the whole text fails too, and its message gives the right place.
  }
  return JSON.parse(text);
}
