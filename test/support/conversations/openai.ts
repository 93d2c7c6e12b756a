import {
  dataUrl,
  demand,
  demandJson,
  type Kit,
  list,
  type Message,
  mockProvider,
  OpenCalls,
  object,
  promptsWith,
} from './kit.js';

export const openai: Kit = {
  ...promptsWith((bytes) => ({ type: 'image_url', image_url: { url: dataUrl(bytes) } })),
  reply({ text, calls = [], signed }) {
    const message: Message = { role: 'assistant', content: text ?? null };
    if (signed) message.reasoning_details = [{ type: 'reasoning.encrypted', data: signed }];
    if (calls.length > 0) {
      message.tool_calls = calls.map(({ id, name, input }) => ({
        id,
        type: 'function',
        function: { name, arguments: JSON.stringify(input) },
      }));
    }
    return [message];
  },
  results: (results) => results.map(({ id, text }) => ({ role: 'tool', tool_call_id: id, content: text })),

  refusal: mockProvider((system) => {
    demand(system === undefined, 'an unknown parameter');
    const calls = new OpenCalls();
    return ({ role, content, tool_calls, tool_call_id }) => {
      demand(['system', 'developer', 'user', 'assistant', 'tool'].includes(String(role)), `the role ${role}`);
      demand(typeof content === 'string' || list(content).length > 0 || (content == null && tool_calls), 'no content');
      demand(tool_calls == null || list(tool_calls).length > 0, 'an empty list of calls');
      if (role === 'tool') return calls.close(tool_call_id);
      calls.demandNone();
      for (const call of list(tool_calls)) {
        if (call.type === 'function') demandJson(object(call.function).arguments);
        calls.open(call.id);
      }
    };
  }),
};
