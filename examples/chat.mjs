// A terminal chat that resumes its session, compacts it, and remembers you in the next one.
//
//   TURNKEEP_MODEL=qwen3 TURNKEEP_MODEL_URL=http://localhost:11434/v1 node examples/chat.mjs [session]
//
// /memories lists what it knows of you, and Ctrl-D leaves.
import { createInterface } from 'node:readline';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { jsonSchema, stepCountIs, streamText } from 'ai';
import { open } from 'turnkeep';
import { memoryTools } from 'turnkeep/tools';

const { TURNKEEP_MODEL: modelId, TURNKEEP_MODEL_URL: baseURL, TURNKEEP_MODEL_KEY: apiKey } = process.env;
if (!modelId || !baseURL) {
  console.error('Set TURNKEEP_MODEL and TURNKEEP_MODEL_URL to an OpenAI-compatible endpoint.');
  process.exit(2);
}

/** A model's text must not drive the terminal. */
const show = (text) => process.stdout.write(text.replace(/[^\P{Cc}\n\t]/gu, ''));
const complain = (error) => show(`\n(${error.message})\n`);

const model = createOpenAICompatible({ name: 'chat', baseURL, apiKey, supportsStructuredOutputs: true })(modelId);
const keep = await open(undefined, { model, onError: complain });
const user = keep.user('local');
const chat = await user.session(process.argv[2] ?? 'terminal', { format: 'ai-sdk', budget: 4000 });

const definitions = memoryTools(user, chat);
const tools = Object.fromEntries(
  definitions.map(({ name, description, parameters, execute }) => [
    name,
    { description, inputSchema: jsonSchema(parameters), execute },
  ]),
);
const prompt = {
  system: 'You are a helpful assistant. Be brief.',
  tools: definitions.map(({ execute, ...definition }) => definition),
};

/** One model call for each context, so that tool results are stored, and count against the budget, like all else. */
async function answer() {
  for (let step = 0; step < 8; step++) {
    const { system, messages, epoch } = await chat.context({ ...prompt, interrupt: true });
    const result = streamText({ model, system, messages, tools, stopWhen: stepCountIs(1), onError() {} });
    for await (const part of result.fullStream) {
      if (part.type === 'error') throw part.error;
      if (part.type === 'text-delta') show(part.text);
      if (part.type === 'tool-call') show(`(${part.toolName}) `);
    }
    await chat.append((await result.response).messages, { epoch });
    if ((await result.toolCalls).length === 0) break;
  }
  show('\n');
}

const { head, compactedThrough } = await chat.info();
if (head > 0) show(`Resuming "${chat.id}" after ${head} events, ${compactedThrough} of them summarised.\n`);

const lines = createInterface({ input: process.stdin, output: process.stdout });
show('> ');
for await (const line of lines) {
  if (line.trim() === '/memories') {
    for (const { text } of (await user.memories()).items) show(`- ${text}\n`);
  } else if (line.trim()) {
    await chat.append([{ role: 'user', content: line }]);
    await answer().catch(complain);
  }
  show('> ');
}

// Extraction waits for a pause in the conversation. Leaving is one.
await keep.drain({ user: user.id, timeout: 60_000 });
await keep.close();
