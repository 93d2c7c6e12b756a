/** One request, as a strategy would have sent it. */
export interface Prompt {
  tokens: number;
  /** The tokens at its start that the previous request had too. */
  reused: number;
  has(identifier: string): boolean;
}

/**
 * What an agent without compaction sends: the leading system messages, then the newest messages that fit in `budget`.
 * With an infinite budget, that is the whole history. It keeps sizes and identifiers, and no text.
 */
export class Baseline {
  readonly #sizes: number[] = [];
  /** The last message that held each identifier. A leading system message stays for good. */
  readonly #lastSeen = new Map<string, number>();
  #pinned = 0;
  #start = 0;
  #tokens = 0;
  #previous?: { start: number; tokens: number; pinned: number };

  constructor(private readonly budget: number) {}

  add(message: { isSystem: boolean; tokens: number; identifiers: Iterable<string> }): void {
    const isPin = message.isSystem && this.#sizes.length === 0;
    const place = isPin ? Number.POSITIVE_INFINITY : this.#sizes.length;
    for (const name of message.identifiers) this.#lastSeen.set(name, Math.max(place, this.#lastSeen.get(name) ?? 0));
    if (isPin) this.#pinned += message.tokens;
    else this.#sizes.push(message.tokens);
    this.#tokens += message.tokens;
    while (this.#tokens > this.budget && this.#start < this.#sizes.length)
      this.#tokens -= this.#sizes[this.#start++] ?? 0;
  }

  /** The next request. Its `has` holds until the next `add`. */
  prompt(): Prompt {
    const previous = this.#previous;
    const start = this.#start;
    this.#previous = { start, tokens: this.#tokens, pinned: this.#pinned };
    const reused = previous?.start === start ? previous.tokens : (previous?.pinned ?? 0);
    return { tokens: this.#tokens, reused, has: (identifier) => (this.#lastSeen.get(identifier) ?? -1) >= start };
  }
}
