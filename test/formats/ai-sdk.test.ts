import { expect, it } from 'vitest';
import { kits, png } from '../support/conversations/index.js';
import { shorten, using } from './support.js';

const { format, request, interrupt } = using('ai-sdk');
const kit = kits['ai-sdk'];
const call = { type: 'tool-call', toolCallId: 'a', toolName: 'f', input: {} };
const asking = (part) => ({
  role: 'assistant',
  content: [part, { type: 'tool-approval-request', approvalId: 'ok', toolCallId: 'a' }],
});
const approving = (more = {}) => ({
  role: 'tool',
  content: [{ type: 'tool-approval-response', approvalId: 'ok', approved: true, ...more }],
});
const result = (output) => ({ type: 'tool-result', toolCallId: 'a', toolName: 'f', output });

it('leaves an approved call open until its result', () => {
  expect(format.outline(asking(call)).calls).toEqual([{ id: 'a', name: 'f', approval: 'ok' }]);
  expect(format.outline(approving()).results).toEqual([{ id: 'ok', interim: true }]);
  const messages = [asking(call), ...interrupt(asking(call), [approving()]), kit.user('Next')];
  expect(kit.refusal(request(messages))).toBeUndefined();
  expect(kit.refusal(request(messages.map((message) => format.blank(message))))).toBeUndefined();
});

it('never shortens an input that an approval would run', () => {
  const message = asking({ ...call, input: { file: 'x'.repeat(99) } });
  expect(format.mapText(message, shorten)).toBe(message);
});

it("awaits only the approval of a provider's tool", () => {
  const hosted = { ...call, providerExecuted: true };
  expect(format.outline({ role: 'assistant', content: [hosted, result({ type: 'json', value: 1 })] })).toEqual({
    role: 'assistant',
    calls: [],
    results: [],
  });
  expect(format.outline(approving({ providerExecuted: true })).results).toEqual([{ id: 'ok', interim: false }]);
  expect(interrupt(asking(hosted))).toEqual([
    approving({ approved: false, reason: 'Interrupted', providerExecuted: true }),
  ]);
});

it('turns a shortened JSON result into text of the same standing', () => {
  const value = Array(50).fill(1);
  expect(format.mapText({ role: 'tool', content: [result({ type: 'error-json', value })] }, shorten).content).toEqual([
    result({ type: 'error-text', value: shorten(JSON.stringify(value)) }),
  ]);
});

it('counts an image alike as bytes, base64 or a data URL, and passes a URL through', () => {
  const bytes = png(5000);
  const holding = (data) => ({ role: 'user', content: [{ type: 'file', mediaType: 'image/png', data }] });
  const encoded = bytes.toString('base64');
  for (const data of [
    new Uint8Array(bytes).buffer,
    encoded,
    `data:image/png;base64,${encoded}`,
    { type: 'data', data: bytes },
  ]) {
    expect(format.size(holding(data))).toEqual(format.size(holding(bytes)));
  }
  const linked = holding(new URL('https://example.com/a.png'));
  format.validate(linked, 'm');
  expect(request([linked]).messages[0]).toBe(linked);
  expect(format.size(linked).tokens).toBeGreaterThan(1000);
});

it("drops each provider's ties to outdated reasoning", () => {
  const content = [
    { type: 'reasoning', text: '', providerOptions: { openai: { itemId: 'rs_1' } } },
    { type: 'text', text: 'Hi', providerOptions: { openai: { itemId: 'msg_1', phase: 'commentary' } } },
    { ...call, providerOptions: { google: { thoughtSignature: 'old' } } },
  ];
  expect(format.withoutReasoning({ role: 'assistant', content }).content).toEqual([
    { type: 'text', text: 'Hi', providerOptions: { openai: { phase: 'commentary' } } },
    { ...call, providerOptions: { google: { thoughtSignature: 'skip_thought_signature_validator' } } },
  ]);
});

it('marks the system prompt and the last message, and keeps stored markers under the limit', () => {
  const providerOptions = { anthropic: { cacheControl: { type: 'ephemeral' } } };
  const marked = { ...kit.user('Hi'), providerOptions };
  expect(request([kit.user('Hi'), kit.user('Hi')], { system: 'Rules', cache: true })).toEqual({
    system: [{ role: 'system', content: 'Rules', providerOptions }],
    messages: [kit.user('Hi'), marked],
  });
  const messages = Array(6).fill(marked);
  expect(kit.refusal({ messages })).toMatch(/cache markers/);
  expect(kit.refusal(request(messages))).toBeUndefined();
});

it('says what to do with a UIMessage', () => {
  expect(() => format.validate({ id: '1', role: 'user', parts: [] }, 'm')).toThrow(/convertToModelMessages/);
});
