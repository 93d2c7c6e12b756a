// A tool loop on the Anthropic SDK, with prompt caching. Run it twice: the second run goes on where the first ended.
//   ANTHROPIC_API_KEY=… npx tsx examples/anthropic.ts "When is the next ferry to Hydra?"
import Anthropic from '@anthropic-ai/sdk';
import { open } from 'turnkeep';

const anthropic = new Anthropic();
const keep = await open();
const chat = await keep.user('alice').session('anthropic', { format: 'anthropic', budget: 16_000 });

const tools: Anthropic.Tool[] = [
  { name: 'next_ferry', description: 'When the next ferry leaves.', input_schema: { type: 'object' } },
];

await chat.append([{ role: 'user', content: process.argv[2] ?? 'When is the next ferry?' }]);
for (;;) {
  const { system, messages, epoch } = await chat.context({ system: 'You are a travel agent.', tools, cache: true });
  const request = { model: 'claude-haiku-4-5', max_tokens: 1024, system, messages, tools };
  const { content, usage } = await anthropic.messages.create(request);
  const inputTokens =
    usage.input_tokens + (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);
  await chat.append([{ role: 'assistant', content }], { epoch, usage: { inputTokens } });

  for (const block of content) if (block.type === 'text') console.log(block.text);
  const results = content
    .filter((block) => block.type === 'tool_use')
    .map(({ id }) => ({ type: 'tool_result' as const, tool_use_id: id, content: '14:30' }));
  if (results.length === 0) break;
  await chat.append([{ role: 'user', content: results }]);
}
await keep.close();
