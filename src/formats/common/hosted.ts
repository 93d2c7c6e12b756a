// A tool that the provider runs itself has a call and a result that must come back exactly or not at all.
// So to shorten one, or to part it from its reasoning, is to tell it as text.
import type { Fields } from './fields.js';
import { readableText } from './measure.js';
import { mediaOf } from './media.js';
import { type Editor, lines } from './parts.js';

/** What a provider's tool was asked or answered, in words. */
export function hostedText(label: unknown, data: unknown): string {
  return `[${String(label)}] ${readableText(data)}`.trimEnd();
}

/** The text that takes the place of a provider's call or result under this edit; nothing, if the part can stay. */
export function editHosted(text: string, data: unknown, editor: Editor): string | undefined {
  if (editor.media) return holdsOpaque(data) ? lines([text, editor.media('file')]) : undefined;
  const changed = editor.text(text);
  return changed === text ? undefined : changed;
}

/** Whether there are media or encrypted pages, which no edit of text can shorten. */
function holdsOpaque(data: unknown): boolean {
  if (Array.isArray(data)) return data.some(holdsOpaque);
  if (typeof data !== 'object' || data === null || ArrayBuffer.isView(data)) return false;
  const fields = data as Fields;
  return (
    Boolean(fields.encrypted_content || fields.encryptedContent || mediaOf(fields)) ||
    Object.values(fields).some(holdsOpaque)
  );
}
