import type { EventText } from '../api/models.js';
import type { MessageFormat } from '../formats/format.js';
import { plainText } from '../formats/plain-text.js';
import { decode } from '../values/codec.js';
import type { EventRow } from './event-row.js';

export function toEventText(
  format: MessageFormat,
  { seq, author, at, message: stored }: Pick<EventRow, 'seq' | 'author' | 'at'> & { message: string },
): EventText {
  const message = decode(stored);
  const text = plainText(format.content(message)).toWellFormed();
  return { seq, role: format.outline(message).role, ...(author !== null && { author }), at, text };
}
