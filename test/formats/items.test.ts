import { protocol } from '@openai/agents';
import { describe, expect, it } from 'vitest';
import { shorten, using } from './support.js';

const action = { type: 'type', text: 'secret' };
const operation = { type: 'create_file', path: 'secret', diff: 'secret' };
const approval = {
  type: 'mcp_approval_request',
  id: 'a',
  name: 'f',
  server_label: 'secret',
  arguments: '{"q":"secret"}',
};
const CALLS = {
  responses: [
    { type: 'custom_tool_call', call_id: 'a', name: 'f', input: 'secret' },
    { type: 'computer_call', call_id: 'a', action },
    { type: 'shell_call', call_id: 'a', action: { commands: ['secret'] } },
    { type: 'local_shell_call', call_id: 'a', action: { type: 'exec', command: ['secret'] } },
    { type: 'apply_patch_call', call_id: 'a', operation },
    { type: 'tool_search_call', call_id: 'a', execution: 'client', arguments: { q: 'secret' } },
    approval,
  ],
  'openai-agents': [
    { type: 'function_call', callId: 'a', name: 'f', arguments: '{"q":"secret"}' },
    { type: 'computer_call', callId: 'a', actions: [action] },
    { type: 'shell_call', callId: 'a', action: { commands: ['secret'] } },
    { type: 'apply_patch_call', callId: 'a', operation },
    { type: 'tool_search_call', callId: 'a', execution: 'client', arguments: { q: 'secret' } },
    { type: 'hosted_tool_call', name: 'f', providerData: approval },
  ],
};

describe.each(['responses', 'openai-agents'] as const)('%s', (name) => {
  const { format, interrupt } = using(name);

  it.each(CALLS[name])('reads, erases and answers a $type in its own kind', (call) => {
    expect(format.content(call).calls[0].input).toContain('secret');
    const blank = format.blank(call);
    expect(JSON.stringify(blank)).not.toContain('secret');
    expect(format.outline(blank)).toEqual(format.outline(call));
    const [result] = interrupt(call);
    expect(format.outline(result)).toMatchObject({ role: 'tool', results: [{ id: 'a' }] });
    for (const item of [call, blank, result, format.blank(result)]) format.validate(item, 'm');
    if (name === 'openai-agents') for (const item of [blank, result]) protocol.ModelItem.parse(item);
    else
      expect(result.type).toBe(
        call === approval ? 'mcp_approval_response' : `${call.type.replace('search_call', 'search')}_output`,
      );
  });

  it('never shortens arguments that an approval would run', () => {
    const request = CALLS[name].at(-1);
    expect(format.mapText(request, () => '')).toBe(request);
  });

  it('marks reasoning as needing what follows it', () => {
    expect(format.outline({ type: 'reasoning', id: 'rs_1' }).needsFollower).toBe(true);
    expect(format.outline({ type: 'item_reference', id: 'rs_1' }).needsFollower).toBe(true);
  });

  it('leaves compaction items and unknown ones exactly as they are', () => {
    for (const item of [
      { type: 'compaction', id: 'c', encrypted_content: 'x'.repeat(99) },
      { type: 'novel', id: 'n' },
    ]) {
      format.validate(item, 'm');
      expect(format.withoutReasoning(item)).toBe(item);
      expect(format.mapText(item, shorten)).toBe(item);
    }
  });
});

describe('responses', () => {
  const { format } = using('responses');

  it('takes a hosted call for no call, and tells it as text once its reasoning is gone', () => {
    const search = {
      type: 'web_search_call',
      id: 'ws_1',
      status: 'completed',
      action: { type: 'search', query: 'tides' },
    };
    expect(format.outline(search)).toEqual({ role: 'assistant', calls: [], results: [] });
    expect(format.withoutReasoning(search)).toEqual({ role: 'assistant', content: '[web_search_call] tides' });
  });

  it('keeps the ids that approvals depend on', () => {
    const run = { type: 'mcp_call', id: 'm', name: 'f', approval_request_id: 'a' };
    for (const item of [approval, run]) expect(format.withoutReasoning(item)).toBe(item);
  });

  it("keeps a computer's result a screenshot when its image goes", () => {
    const image_url = `data:image/png;base64,${'A'.repeat(9000)}`;
    const { output } = format.withoutMedia(
      { type: 'computer_call_output', call_id: 'a', output: { type: 'computer_screenshot', image_url } },
      String,
    );
    expect(output).toEqual({
      type: 'computer_screenshot',
      image_url: expect.stringMatching(/^data:image\/png.{20,200}$/),
    });
  });

  it("shortens a shell's streams and reads its failure", () => {
    const output = [{ stdout: 'x'.repeat(99), stderr: '', outcome: { type: 'exit', exit_code: 2 } }];
    const short = format.mapText({ type: 'shell_call_output', call_id: 'a', output }, shorten);
    expect(format.content(short).results).toEqual([{ text: 'x'.repeat(30), error: true }]);
  });
});
