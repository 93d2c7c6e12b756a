import {
  base64,
  countKeys,
  demand,
  type Kit,
  list,
  type Message,
  mockProvider,
  OpenCalls,
  promptsWith,
} from './kit.js';

const blocksOf = (content: unknown) =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : list(content);

function demandText(blocks: Message[]): void {
  for (const block of blocks) demand(block.type !== 'text' || String(block.text).trim(), 'a blank text block');
}

export const anthropic: Kit = {
  ...promptsWith((bytes) => ({
    type: 'image',
    source: { type: 'base64', media_type: 'image/png', data: base64(bytes) },
  })),
  reply: ({ text, calls = [], signed }) => [
    {
      role: 'assistant',
      content: [
        ...(signed ? [{ type: 'thinking', thinking: 'Let me think.', signature: signed }] : []),
        ...(text === undefined ? [] : [{ type: 'text', text }]),
        ...calls.map((call) => ({ type: 'tool_use', ...call })),
      ],
    },
  ],
  results: (results) =>
    results.length === 0
      ? []
      : [
          {
            role: 'user',
            content: results.map(({ id, text }) => ({ type: 'tool_result', tool_use_id: id, content: text })),
          },
        ],

  refusal: mockProvider((system, messages) => {
    demandText(blocksOf(system));
    demand(countKeys([system, messages], 'cache_control') <= 4, 'more than four cache markers');
    const calls = new OpenCalls();
    const ids = new Set();
    return ({ role, content, ...extra }, index) => {
      const blocks: Message[] = blocksOf(content);
      demand(role === 'user' || role === 'assistant', `the role ${role}`);
      demand(Object.keys(extra).length === 0, `the extra fields ${Object.keys(extra)}`);
      demand(blocks.length > 0, 'no content');
      demandText(blocks);
      const results = blocks.filter((block) => block.type === 'tool_result');
      for (const [at, result] of results.entries()) {
        demand(role === 'user' && blocks[at] === result, 'a result that does not open a user message');
        demand(!result.is_error || String(result.content ?? ''), 'an error without content');
        demandText(list(result.content));
        calls.close(result.tool_use_id);
      }
      if (index < messages.length - 1 || results.length < blocks.length) calls.demandNone();
      for (const block of blocks) {
        if (block.type === 'thinking') demand(block.signature && !block.cache_control, 'unsigned or marked thinking');
        if (block.type !== 'tool_use') continue;
        demand(
          /^[\w-]+$/.test(String(block.id)) && !ids.has(block.id),
          `a call id that is not plain and unique: ${block.id}`,
        );
        demand(typeof block.input === 'object', 'an input that is not an object');
        ids.add(block.id);
        calls.open(block.id);
      }
    };
  }),
};
