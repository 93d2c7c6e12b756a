import type { Fact, Memory } from './memory.js';

/** An event as plain text, with its calls and results written out. */
export interface EventText {
  seq: number;
  role: string;
  author?: string;
  at: number;
  text: string;
}

/** Returns `previous` updated with `events`, in at most `maxTokens`. Throw if the model's text was cut off. */
export type Summarizer = (input: {
  previous: string | null;
  events: EventText[];
  maxTokens: number;
  signal: AbortSignal;
}) => Promise<string>;

/** Returns what `events` say about the user that is worth keeping. */
export type Extractor = (input: { events: EventText[]; known: Memory[]; signal: AbortSignal }) => Promise<Fact[]>;

export interface ModelOptions {
  summarizer?: Summarizer;
  /** `false` makes this app stop extracting, in every process. */
  extractor?: Extractor | false;
}
