import { base64, demand, type Kit, list, type Message, mockProvider, object } from './kit.js';

const toolsIn = (parts: Message[], camel: string, snake: string) =>
  parts
    .map((part) => part[camel] ?? part[snake])
    .filter(Boolean)
    .map(object);

export const gemini: Kit = {
  system: (text) => ({ role: 'system', parts: [{ text }] }),
  user: (text) => ({ role: 'user', parts: [{ text }] }),
  image: (text, bytes) => ({
    role: 'user',
    parts: [{ text }, { inlineData: { mimeType: 'image/png', data: base64(bytes) } }],
  }),
  reply({ text, calls = [], signed }) {
    const parts: Message[] = [
      ...(text === undefined ? [] : [{ text }]),
      ...calls.map(({ id, name, input }) => ({ functionCall: { id, name, args: input } })),
    ];
    if (!signed) return [{ role: 'model', parts }];
    // The signature goes on the first call, or else on the last part.
    parts.unshift({ text: 'Let me think.', thought: true });
    Object.assign(parts.find((part) => part.functionCall) ?? object(parts.at(-1)), { thoughtSignature: signed });
    return [{ role: 'model', parts }];
  },
  results: (results) =>
    results.length === 0
      ? []
      : [
          {
            role: 'user',
            parts: results.map(({ id, name, text }) => ({
              functionResponse: { id, name, response: { output: text } },
            })),
          },
        ],

  refusal: mockProvider((system, messages) => {
    demand(system !== '', 'an empty instruction');
    let calls: Message[] = [];
    return (message, index) => {
      const parts = list(message.parts);
      demand(message.role === 'user' || message.role === 'model', `the role ${message.role}`);
      demand(parts.length > 0, 'no parts');
      for (const part of parts) demand(Object.values(part).some(Boolean), 'an empty part');
      const results = toolsIn(parts, 'functionResponse', 'function_response');
      const mayBeOpen = index === messages.length - 1 && results.length === parts.length;
      demand(mayBeOpen || results.length === calls.length, `${results.length} responses to ${calls.length} calls`);
      for (const result of results) {
        const at = calls.findIndex(
          (call) => call.name === result.name && (!call.id || !result.id || call.id === result.id),
        );
        demand(mayBeOpen ? at >= 0 : at === 0, `a response without its call, or out of order: ${result.name}`);
        demand(typeof result.response === 'object', 'a response that is not an object');
        calls = calls.slice(at + 1);
      }
      calls = toolsIn(parts, 'functionCall', 'function_call');
      demand(calls.length === 0 || index > 0, 'a call that no turn precedes');
    };
  }),
};
