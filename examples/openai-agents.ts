// An OpenAI agent that resumes its session, stays within a budget however long it runs, and remembers.
//   OPENAI_API_KEY=… npx tsx examples/openai-agents.ts "When is the next ferry to Hydra?"
import { Agent, run, tool } from '@openai/agents';
import { open } from 'turnkeep';
import { memoryTools, TurnkeepSession } from 'turnkeep/openai-agents';
import { z } from 'zod';

const keep = await open();
const alice = keep.user('alice');
const chat = await alice.session('openai-agents', { format: 'openai-agents', budget: 16_000 });

const nextFerry = tool({
  name: 'next_ferry',
  description: 'When the next ferry leaves.',
  parameters: z.object({}),
  execute: () => '14:30',
});
const agent = new Agent({
  name: 'clerk',
  instructions: 'You are a travel agent.',
  tools: [nextFerry, ...memoryTools(alice, chat)],
});

const session = new TurnkeepSession(chat);
const question = process.argv[2] ?? 'When is the next ferry?';
const result = await run(agent, question, { session, callModelInputFilter: session.inputFilter });
console.log(result.finalOutput);
await keep.close();
