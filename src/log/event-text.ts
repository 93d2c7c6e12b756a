import type { EventText } from '../api/models.js';
import type { Content, MessageFormat } from '../formats/format.js';
import { decode } from '../values/codec.js';
import type { EventRow } from './event-row.js';

/** A message's words with its calls and results written out, for a reader that knows no format. */
export function plainText({ text, calls, results }: Content): string {
  return [
    ...results.map((result) => `[${result.error ? 'error' : 'result'}] ${result.text}`),
    text,
    ...calls.map(({ name, input }) => `[call] ${name} ${input}`),
  ]
    .filter(Boolean)
    .join('\n');
}

export function toEventText(
  format: MessageFormat,
  { seq, author, at, message: stored }: Pick<EventRow, 'seq' | 'author' | 'at'> & { message: string },
): EventText {
  const message = decode(stored);
  const text = plainText(format.content(message)).toWellFormed();
  return { seq, role: format.outline(message).role, ...(author !== null && { author }), at, text };
}
