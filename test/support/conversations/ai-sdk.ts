import { modelMessageSchema } from 'ai';
import { countKeys, demand, type Kit, list, mockProvider, OpenCalls, png, promptsWith } from './kit.js';

export const aiSdk: Kit = {
  ...promptsWith((bytes) => ({ type: 'image', image: new Uint8Array(png(bytes)), mediaType: 'image/png' })),
  reply: ({ text, calls = [], signed }) => [
    {
      role: 'assistant',
      content: [
        ...(signed
          ? [{ type: 'reasoning', text: 'Let me think.', providerOptions: { anthropic: { signature: signed } } }]
          : []),
        ...(text === undefined ? [] : [{ type: 'text', text }]),
        ...calls.map(({ id, name, input }) => ({ type: 'tool-call', toolCallId: id, toolName: name, input })),
      ],
    },
  ],
  results(results) {
    const content = results.map(({ id, name, text }) => ({
      type: 'tool-result',
      toolCallId: id,
      toolName: name,
      output: { type: 'text', value: text },
    }));
    return content.length === 0 ? [] : [{ role: 'tool', content }];
  },

  refusal: mockProvider((system, messages) => {
    demand(countKeys([system, messages], 'cacheControl') <= 4, 'more than four cache markers');
    const calls = new OpenCalls();
    const approvals = new OpenCalls();
    return (message) => {
      const { role, content } = message;
      demand(role !== 'system', 'a system message among the messages');
      demand(modelMessageSchema.safeParse(message).success, 'not a ModelMessage');
      demand(typeof content === 'string' ? content.trim() : list(content).length > 0, 'no content');
      if (role !== 'tool') calls.demandNone();
      for (const part of list(content)) {
        if (part.type === 'text') demand(String(part.text).trim() || part.providerOptions, 'a blank text part');
        if (part.type === 'tool-call' && !part.providerExecuted) calls.open(part.toolCallId);
        if (part.type === 'tool-result' && role === 'tool') calls.close(part.toolCallId);
        if (part.type === 'tool-approval-request') approvals.open(part.approvalId);
        if (part.type === 'tool-approval-response') approvals.close(part.approvalId);
      }
    };
  }),
};
