import type { RequestParts } from '../format.js';
import { type Fields, listOf, mapList } from './fields.js';

/** The request of a format whose system prompt is its first message. `mend` fixes or leaves out one message. */
export function inlineSystemRequest(
  { system, leading, messages }: RequestParts<Fields>,
  mend: (message: Fields) => Fields | undefined,
): { messages: Fields[] } {
  const hasPrompt = typeof system === 'string' ? system !== '' : listOf(system).length > 0;
  const prompt = hasPrompt ? [{ role: 'system', content: system }] : [];
  return { messages: mapList([...prompt, ...leading, ...messages], mend) };
}
