/** A tool call that the caller must answer. A tool that the provider runs and answers itself is not one. */
export interface Call {
  /** Missing in formats that pair by name and order. */
  id?: string;
  name: string;
  /** The id under which an approval of this call is given, if that is not `id`. */
  approval?: string;
  /** The format's own word for the kind of call, where the shape of its result depends on it. */
  kind?: string;
}

export interface Result {
  id?: string;
  name?: string;
  /** Belongs to the call's step but leaves the call open, as an approval does. */
  interim?: boolean;
}

/** A message's part in the structure of a conversation. Read on every context, so it is cheap and copies no text. */
export interface Outline {
  /** `tool` is any message that carries results, whatever its format calls it. `assistant` is anything a model made. */
  role: 'system' | 'user' | 'assistant' | 'tool';
  calls: readonly Call[];
  results: readonly Result[];
  /** A `tool` message that also carries the user's words or media. */
  mixed?: boolean;
  /** Reasoning that the provider accepts only with the model output that followed it. */
  needsFollower?: boolean;
}

/** What a reader would take from a message. Reasoning is left out, and media are named, as in `[image]`. */
export interface Content {
  /** The words outside calls and results, with what the provider's own tools did. */
  text: string;
  /** In the order of the outline's calls. `input` is JSON, or the free text that a custom tool takes. */
  calls: { name: string; input: string }[];
  /** In the order of the outline's results. */
  results: { text: string; error: boolean }[];
}

export interface Size {
  /** Every text that the provider counts, those in unknown fields included. The core counts their tokens. */
  texts: string[];
  /** The cost of everything else: images, audio, files, encrypted reasoning, and the framing of parts and calls. */
  tokens: number;
}

export interface RequestParts<M> {
  /** The caller's system prompt, already checked by `validateSystem`. */
  system: unknown;
  /** The session's leading system messages. */
  leading: M[];
  messages: M[];
  /** Whether to add the provider's cache markers. */
  cache: boolean;
}

/**
 * All that the core knows of a message format. No method changes its arguments, each keeps the fields that it does not
 * know, and each gives the same output for the same input: Stable prefix rests on that.
 */
export interface MessageFormat<M = unknown> {
  /** Whether one model reply is spread over consecutive messages, as items are in the Responses API. */
  readonly splitsReplies: boolean;

  /** Throws `INVALID_INPUT`, naming the place under `path`, unless the other methods can handle `message`. */
  validate(message: unknown, path: string): void;
  validateSystem(system: unknown, path: string): void;

  outline(message: M): Outline;
  content(message: M): Content;
  size(message: M): Size;

  /**
   * Applies `change` to each text that may be shortened: words, results, and the strings inside a call's input, which
   * stays valid JSON. A structured result is offered as one JSON text and, if changed, becomes a textual result.
   * Ids, names and signed reasoning are left alone.
   */
  mapText(message: M, change: (text: string) => string): M;
  /** Puts the text `describe(kind)` in the place of each image, audio clip or file. */
  withoutMedia(message: M, describe: (kind: string) => string): M;
  /** The message as the provider wants it once its signed reasoning is outdated; nothing, if that was all of it. */
  withoutReasoning(message: M): M | undefined;
  /** The message without the results at these indexes of its outline; nothing, if they were all of it. */
  withoutResults(message: M, indexes: readonly number[]): M | undefined;
  /** What stands for an erased message: its role and the ids and names of its calls and results, and nothing else. */
  blank(message: M): M;

  /** A user message of plain text. */
  note(text: string): M;
  /**
   * The messages that follow a reply: the `given` result messages, and a result saying `text` for each of the
   * `unanswered` calls, ordered and joined as the provider demands. Only the last of `given` can be mixed.
   * With one result message per call or one for all, and nothing unanswered, `given` comes back as it is.
   */
  answers(step: { calls: readonly Call[]; given: M[]; unanswered: readonly Call[]; text: string }): M[];
  /**
   * The request. System text goes where the provider takes it, and what the provider would refuse (an empty block, a
   * system message in mid-conversation, stored cache markers past the limit) is mended or left out. Without `cache`,
   * more `messages` only ever add to the end of the result.
   */
  request(parts: RequestParts<M>): { system?: unknown; messages: M[] };
}
