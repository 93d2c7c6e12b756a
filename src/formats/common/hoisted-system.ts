// For the formats whose system prompt travels outside the messages.
import type { Fields } from './fields.js';
import { isBlank, isSystem } from './parts.js';

/** The texts as one prompt; nothing, if they are all blank. */
export function joinPrompts(texts: readonly string[]): string | undefined {
  return texts.filter((text) => !isBlank(text)).join('\n\n') || undefined;
}

/** A system message in mid-conversation is refused, so it is shown as the user's, in its place. */
export function demoteSystem(message: Fields): Fields {
  return isSystem(message) ? { ...message, role: 'user' } : message;
}

export function requestOf(system: unknown, messages: Fields[]): { system?: unknown; messages: Fields[] } {
  return system === undefined ? { messages } : { system, messages };
}
