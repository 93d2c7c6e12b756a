import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

const WORDS = 'the river was high so we took a later train north and walked from there past old mills'.split(' ');

/** Plain prose of about this many tokens. */
export const prose = (tokens: number, offset = 0) =>
  Array.from({ length: tokens }, (_, index) => WORDS[(index + offset) % WORDS.length]).join(' ');

export const user = (content) => ({ role: 'user', content });
export const assistant = (content) => ({ role: 'assistant', content });
export const result = (id, content) => ({ role: 'tool', tool_call_id: id, content });
export const calls = (...ids) => ({
  role: 'assistant',
  content: null,
  tool_calls: ids.map((id) => ({ id, type: 'function', function: { name: 'lookup', arguments: '{}' } })),
});

/** `count` questions and answers, each message about `tokens` long. */
export const turns = (count: number, tokens = 40, label = 'turn') =>
  Array.from({ length: count }, (_, index) => [
    user(`${label} ${index} asks ${prose(tokens, index)}`),
    assistant(`${label} ${index} answers ${prose(tokens, index + 3)}`),
  ]).flat();

export const textOf = (value) => JSON.stringify(value);
export const tokensIn = (text: string) => countTokens(text, { disallowedSpecial: new Set() });
export const range = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, n) => first + n);

/** A summariser that keeps what it was asked in `inputs`, and answers with `answer`. */
export function recordingSummarizer(answer = (_input): unknown => 'A short summary.') {
  const inputs = [];
  const summarizer = async (input) => {
    inputs.push(input);
    return answer(input);
  };
  return Object.assign(summarizer, {
    inputs,
    seqs: () => inputs.flatMap(({ events }) => events.map(({ seq }) => seq)),
  });
}
