import { expect, it } from 'vitest';
import { kits } from '../support/conversations/index.js';
import { shorten, using } from './support.js';

const { format, request, interrupt } = using('gemini');
const call = (name) => ({ function_call: { name, args: {} }, text: null });
const result = (name, response: object = { n: 1 }) => ({ function_response: { name, response } });

it('pairs calls without ids by name and order, and answers in their spelling', () => {
  const reply = { role: 'model', parts: [call('f'), call('g'), call('f')] };
  format.validate(reply, 'm');
  const { calls } = format.outline(reply);
  const given = [
    { role: 'user', parts: [result('g')] },
    { role: 'user', parts: [{ text: 'Also' }, result('f')] },
  ];
  expect(format.answers({ calls, given, unanswered: [calls[2]], text: 'Gone' })).toEqual([
    { role: 'user', parts: [result('f'), result('g'), result('f', { error: 'Gone' }), { text: 'Also' }] },
  ]);
});

it('gives an outdated call the documented stand-in, and takes the signature off text', () => {
  const parts = [
    { text: 'Hi', thoughtSignature: 'old' },
    { text: '', thoughtSignature: 'old' },
    { ...call('f'), thought_signature: 'old' },
  ];
  expect(format.withoutReasoning({ role: 'model', parts }).parts).toEqual([
    { text: 'Hi' },
    { ...call('f'), thought_signature: 'skip_thought_signature_validator' },
  ]);
});

it('turns a shortened structured result into a textual one', () => {
  const response = { rows: Array(50).fill(1) };
  expect(format.mapText({ role: 'user', parts: [result('f', response)] }, shorten).parts).toEqual([
    result('f', { output: shorten(JSON.stringify(response)) }),
  ]);
});

it('removes the media inside a result', () => {
  const parts = [{ inlineData: { mimeType: 'image/png', data: 'Zm9v' } }];
  const message = { role: 'user', parts: [{ functionResponse: { name: 'f', response: {}, parts } }] };
  expect(format.withoutMedia(message, (kind) => `no ${kind}`).parts).toEqual([
    { functionResponse: { name: 'f', response: { omitted_media: ['no image'] } } },
  ]);
});

it('never opens a request with a call', () => {
  const reply = { role: 'model', parts: [call('f')] };
  expect(kits.gemini.refusal(request([reply, ...interrupt(reply)]))).toBeUndefined();
});

it.each([{ parts: [{ text: 'A' }, { text: 'B' }] }, ['A', { text: 'B' }]].map((system) => [system]))(
  'takes the instruction %j',
  (system) => {
    format.validateSystem(system, 'system');
    expect(request([], { system }).system).toBe('A\n\nB');
  },
);
