import { expect, it } from 'vitest';
import { kits } from '../support/conversations/index.js';
import { shorten, using } from './support.js';

const { format, request } = using('anthropic');
const kit = kits.anthropic;
const text = (words, cache_control?) => ({ type: 'text', text: words, ...(cache_control && { cache_control }) });
const marker = { type: 'ephemeral' };
const marked = (words, control: object = marker) => ({ role: 'user', content: [text(words, control)] });
const markersOf = ({ messages }) => messages.map((message) => Boolean(message.content[0].cache_control));

it("puts results before the user's words, in one message", () => {
  const result = { type: 'tool_result', tool_use_id: 'a', content: 'Done' };
  const mixed = { role: 'user', content: [text('Also'), result] };
  expect(format.outline(mixed)).toMatchObject({ role: 'tool', mixed: true });
  const calls = [
    { id: 'a', name: 'f' },
    { id: 'b', name: 'f' },
  ];
  expect(format.answers({ calls, given: [mixed], unanswered: [calls[1]], text: 'Gone' })).toEqual([
    {
      role: 'user',
      content: [result, { type: 'tool_result', tool_use_id: 'b', content: 'Gone', is_error: true }, text('Also')],
    },
  ]);
});

it('keeps the first stored cache markers, and leaves room for one on the tools', () => {
  const messages = ['1', '2', '3', '4', '5'].map((words) => marked(words));
  expect(markersOf(request(messages))).toEqual([true, true, true, false, false]);
  expect(markersOf(request(messages, { system: [text('Rules', marker)] }))).toEqual([true, true, false, false, false]);
});

it('drops a long-lived marker that follows a short-lived one', () => {
  const long = marked('long', { ...marker, ttl: '1h' });
  expect(markersOf(request([long, marked('short'), long]))).toEqual([true, true, false]);
});

it('marks the system prompt and the last block on request, and nothing else', () => {
  expect(request([marked('1'), kit.user('2'), kit.user('3')], { system: 'Rules', cache: true })).toEqual({
    system: [text('Rules', marker)],
    messages: [{ role: 'user', content: [text('1')] }, { role: 'user', content: [text('2')] }, marked('3')],
  });
});

it('makes repeated and odd call ids plain and unique, results included', () => {
  const step = (id) => [
    ...kit.reply({ calls: [{ id, name: 'f', input: {} }] }),
    ...kit.results([{ id, name: 'f', text: 'Done' }]),
  ];
  const messages = [kit.user('Go'), ...['a', 'a', 'a_1', 'f:0', 'f.0'].flatMap(step)];
  expect(kit.refusal({ messages })).toMatch(/unique/);
  expect(kit.refusal(request(messages))).toBeUndefined();
});

it('sends only the role and content of a whole response, without unsigned thinking', () => {
  const response = {
    id: 'msg_1',
    type: 'message',
    role: 'assistant',
    content: [{ type: 'thinking', thinking: 'Hm' }, text('Hi')],
    usage: {},
  };
  expect(request([response]).messages).toEqual([{ role: 'assistant', content: [text('Hi')] }]);
});

it('marks a message of thinking alone as needing a follower', () => {
  expect(format.outline({ role: 'assistant', content: [{ type: 'redacted_thinking', data: 'x' }] }).needsFollower).toBe(
    true,
  );
});

it('takes a server tool for no call, and shortens it only by telling all of it as text', () => {
  const page = {
    type: 'web_search_result',
    title: 'Tide tables for the whole coast',
    encrypted_content: 'Zm9v'.repeat(999),
  };
  const message = {
    role: 'assistant',
    content: [
      { type: 'server_tool_use', id: 's', name: 'web_search', input: { query: 'tides' } },
      { type: 'web_search_tool_result', tool_use_id: 's', content: [page] },
      { ...text('At six'), citations: [{ encrypted_index: 'x' }] },
    ],
  };
  expect(format.outline(message)).toEqual({ role: 'assistant', calls: [], results: [] });
  expect(format.mapText(message, shorten).content).toEqual([
    text('[web_search] tides'),
    text('[web_search_tool_result] Tide '),
    text('At six'),
  ]);
  expect(JSON.stringify(format.withoutMedia(message, String))).not.toContain('Zm9v');
});

it('never edits a compaction block, and treats a text document as text', () => {
  const long = 'x'.repeat(99);
  const compaction = { role: 'assistant', content: [{ type: 'compaction', content: long }] };
  expect(format.mapText(compaction, shorten)).toBe(compaction);
  const document = { role: 'user', content: [{ type: 'document', source: { type: 'text', data: long } }] };
  expect(format.size(format.mapText(document, shorten))).toEqual({ texts: [shorten(long)], tokens: 0 });
});
