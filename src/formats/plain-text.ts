import type { Content } from './format.js';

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
