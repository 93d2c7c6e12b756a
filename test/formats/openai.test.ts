import { expect, it } from 'vitest';
import { shorten, using } from './support.js';

const { format, request, interrupt } = using('openai');
const calling = (args, more = {}) => ({
  role: 'assistant',
  content: null,
  tool_calls: [{ id: 'a', type: 'function', function: { name: 'f', arguments: args }, ...more }],
});
const argumentsOf = (message) => message.tool_calls[0].function.arguments;

it('shortens the strings in arguments without touching keys, spacing or large numbers', () => {
  const message = format.mapText(calling('{"k\\"" : "a\\\\", "n": 12345678901234567890, "l": ["b"]}'), (text) =>
    text.toUpperCase(),
  );
  expect(argumentsOf(message)).toBe('{"k\\"" : "A\\\\", "n": 12345678901234567890, "l": ["B"]}');
});

it('shortens arguments that are not JSON as one text', () => {
  expect(argumentsOf(format.mapText(calling('{"cut": "off'), () => 'short'))).toBe('short');
});

it('reads custom calls, and answers the older function calls by name', () => {
  const custom = {
    role: 'assistant',
    tool_calls: [{ id: 'a', type: 'custom', custom: { name: 'sql', input: 'x'.repeat(99) } }],
  };
  expect(format.content(format.mapText(custom, shorten)).calls).toEqual([{ name: 'sql', input: 'x'.repeat(30) }]);
  expect(interrupt({ role: 'assistant', function_call: { name: 'f', arguments: '{}' } })).toEqual([
    { role: 'function', name: 'f', content: 'Interrupted' },
  ]);
});

it("replaces Gemini's outdated signature and keeps unsigned reasoning", () => {
  const signed = (thought_signature) => ({
    ...calling('{}', { extra_content: { google: { thought_signature } } }),
    reasoning_content: 'Hm',
  });
  expect(format.withoutReasoning(signed('old'))).toEqual(signed('skip_thought_signature_validator'));
});

it('mends empty lists and null content', () => {
  const stored = [
    { role: 'assistant', content: 'Hi', tool_calls: [] },
    { role: 'assistant', content: null, refusal: 'No' },
    { role: 'assistant', content: null, tool_calls: null },
    { role: 'tool', tool_call_id: 'a', content: null },
  ];
  expect(request(stored).messages).toEqual([
    { role: 'assistant', content: 'Hi' },
    { role: 'assistant', content: 'No' },
    { role: 'tool', tool_call_id: 'a', content: '' },
  ]);
});

it('names the field that is wrong', () => {
  expect(() => format.validate({ role: 'tool', content: 'x' }, 'm')).toThrow('m.tool_call_id is missing');
  expect(() => format.validate(calling('{}', { function: {} }), 'm')).toThrow(
    'm.tool_calls[0].function.name is missing',
  );
});
