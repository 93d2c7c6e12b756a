// An ADK agent whose sessions, budget and memory are Turnkeep's.
//   GEMINI_API_KEY=… npx tsx examples/adk.ts "When is the next ferry to Hydra?"
import { FunctionTool, LlmAgent, LOAD_MEMORY, Runner, stringifyContent } from '@google/adk';
import { open } from 'turnkeep';
import { TurnkeepMemoryService, TurnkeepPlugin, TurnkeepSessionService } from 'turnkeep/adk';

const nextFerry = new FunctionTool({
  name: 'next_ferry',
  description: 'When the next ferry leaves.',
  execute: () => '14:30',
});
const agent = new LlmAgent({
  name: 'clerk',
  model: 'gemini-2.5-flash',
  instruction: 'You are a travel agent.',
  tools: [nextFerry, LOAD_MEMORY],
});

const keep = await open();
const runner = new Runner({
  appName: 'travel',
  agent,
  sessionService: new TurnkeepSessionService(keep),
  memoryService: new TurnkeepMemoryService(keep),
  plugins: [new TurnkeepPlugin({ budget: 16_000 })],
});

const key = { appName: 'travel', userId: 'alice', sessionId: 'adk' };
await runner.sessionService.getOrCreateSession(key);
const newMessage = { role: 'user', parts: [{ text: process.argv[2] ?? 'When is the next ferry?' }] };
for await (const event of runner.runAsync({ ...key, newMessage })) {
  const text = event.errorMessage ?? stringifyContent(event);
  if (text) console.log(text);
}
await keep.close();
