// The backend of a `useChat` page: a list of chats, paged history, and replies that can be stopped, edited and redone.
//   OPENAI_API_KEY=… npx tsx examples/ai-sdk-chat.ts
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { serve } from '@hono/node-server';
import { createUIMessageStreamResponse, stepCountIs, streamText, type UIMessage } from 'ai';
import { Hono } from 'hono';
import { open, TurnkeepError } from 'turnkeep';
import { memoryTools, streamChat, uiMessages } from 'turnkeep/ai-sdk';

const { OPENAI_BASE_URL: baseURL = 'https://api.openai.com/v1', OPENAI_API_KEY: apiKey, PORT = '3000' } = process.env;
const model = createOpenAICompatible({ name: 'openai', baseURL, apiKey, includeUsage: true })('gpt-5-mini');
const keep = await open();
// In a real app, this is the signed-in user of each request.
const user = keep.user('alice');
const app = new Hono();

app.get('/chats', async (c) => {
  const { items, next } = await user.sessions({ cursor: c.req.query('cursor') });
  const chats = items.filter(({ format }) => format === 'ai-sdk');
  return c.json({ items: chats.map(({ id, title, updatedAt }) => ({ id, title, updatedAt })), next });
});

app.get('/chats/:id/messages', async (c) => {
  const chat = await user.session(c.req.param('id'), { format: 'ai-sdk', create: false });
  return c.json(await uiMessages(chat, { cursor: c.req.query('cursor'), limit: Number(c.req.query('limit') ?? 20) }));
});

// The page sends only its last message. If that id is known, this is an edit or a request to regenerate.
app.post('/chats/:id/messages', async (c) => {
  const { message } = await c.req.json<{ message: UIMessage }>();
  const chat = await user.session(c.req.param('id'), { format: 'ai-sdk', budget: 16_000 });
  const options = { message, system: 'You are a travel agent.', tools: memoryTools(user, chat) };
  const stream = await streamChat(chat, options, (turn) =>
    streamText({ model, stopWhen: stepCountIs(10), abortSignal: c.req.raw.signal, ...turn }).toUIMessageStream(),
  );

  const title = message.parts.find((part) => part.type === 'text')?.text.slice(0, 60);
  if (!(await chat.info()).title) await user.session(chat.id, { title });
  return createUIMessageStreamResponse({ stream });
});

app.onError((error, c) => {
  const code = error instanceof TurnkeepError ? error.code : undefined;
  if (code === 'NOT_FOUND') return c.text(error.message, 404);
  if (code === 'CONFLICT') return c.text(error.message, 409);
  if (code === 'INVALID_INPUT' || error instanceof SyntaxError) return c.text(error.message, 400);
  console.error(error);
  return c.text('Something went wrong', 500);
});

serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(PORT) }, ({ port }) => {
  console.log(`http://127.0.0.1:${port}`);
});
