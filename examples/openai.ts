// A tool loop on the OpenAI SDK. Run it twice: the second run goes on where the first ended.
//   OPENAI_API_KEY=… npx tsx examples/openai.ts "When is the next ferry to Hydra?"
import OpenAI from 'openai';
import { open } from 'turnkeep';

const openai = new OpenAI();
const keep = await open();
const chat = await keep.user('alice').session('openai', { budget: 16_000 });

const system = 'You are a travel agent.';
const tools: OpenAI.ChatCompletionTool[] = [
  { type: 'function', function: { name: 'next_ferry', description: 'When the next ferry leaves.' } },
];

await chat.append([{ role: 'user', content: process.argv[2] ?? 'When is the next ferry?' }]);
for (;;) {
  const { messages, epoch } = await chat.context({ system, tools });
  const { choices, usage } = await openai.chat.completions.create({ model: 'gpt-5-mini', messages, tools });
  const reply = choices[0]?.message;
  if (!reply) throw new Error('The model gave no reply');
  await chat.append([reply], { epoch, usage: usage && { inputTokens: usage.prompt_tokens } });

  if (reply.content) console.log(reply.content);
  if (!reply.tool_calls?.length) break;
  await chat.append(reply.tool_calls.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: '14:30' })));
}
await keep.close();
