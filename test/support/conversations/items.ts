import { createHash } from 'node:crypto';
import {
  dataUrl,
  demand,
  demandJson,
  type Kit,
  list,
  type Message,
  mockProvider,
  OpenCalls,
  type Reply,
} from './kit.js';

interface Spelling {
  id: string;
  resultType: string;
  image(url: string): Message;
  reasoning(signed: string): Message;
  result(name: string, text: string): Message;
}

/** The API knows which reasoning an item came with. Here the item's id says so: `fc_<tie>_0` needs `rs_<tie>`. */
function replyItems({ text, calls = [], signed }: Reply, spelling: Spelling): Message[] {
  const tie = signed && createHash('sha256').update(signed).digest('hex').slice(0, 12);
  const id = (prefix: string, index: number) => (tie ? { id: `${prefix}_${tie}_${index}` } : {});
  const content = [{ type: 'output_text', text }];
  return [
    ...(signed ? [{ type: 'reasoning', id: `rs_${tie}`, ...spelling.reasoning(signed) }] : []),
    ...(text === undefined
      ? []
      : [{ type: 'message', ...id('msg', 0), role: 'assistant', status: 'completed', content }]),
    ...calls.map((call, index) => ({
      type: 'function_call',
      ...id('fc', index),
      [spelling.id]: call.id,
      name: call.name,
      arguments: JSON.stringify(call.input),
    })),
  ];
}

function itemKit(spelling: Spelling): Kit {
  const byModel = (item: Message) => item.role === 'assistant' || (!item.role && item.type !== spelling.resultType);
  return {
    system: (content) => ({ role: 'system', content }),
    user: (content) => ({ role: 'user', content }),
    image: (text, bytes) => ({ role: 'user', content: [{ type: 'input_text', text }, spelling.image(dataUrl(bytes))] }),
    reply: (reply) => replyItems(reply, spelling),
    results: (results) =>
      results.map(({ id, name, text }) => ({
        type: spelling.resultType,
        [spelling.id]: id,
        ...spelling.result(name, text),
      })),

    refusal: mockProvider((system, items) => {
      demand(system === undefined, 'an unknown parameter');
      const calls = new OpenCalls();
      const reasoning = new Set();
      return (item, index) => {
        if (item.type === spelling.resultType) {
          demand(item.output != null, 'no output');
          return calls.close(item[spelling.id]);
        }
        if (!byModel(item) || !byModel(items[index - 1] ?? {})) calls.demandNone();
        if (item.role) demand(typeof item.content === 'string' || list(item.content).length > 0, 'no content');
        for (const part of item.role ? list(item.content) : []) {
          demand(String(part.type).startsWith(byModel(item) ? 'output_' : 'input_'), `a part of type ${part.type}`);
        }
        if (item.type === 'reasoning') {
          const next = items[index + 1];
          demand(next && byModel(next), 'reasoning without its required following item');
          reasoning.add(item.id);
        }
        const tie = /^(?:msg|fc)_(\w{12})_\d+$/.exec(String(item.id))?.[1];
        demand(!tie || reasoning.has(`rs_${tie}`), 'an item without its required reasoning');
        if (item.type === 'function_call') {
          demandJson(item.arguments);
          calls.open(item[spelling.id]);
        }
      };
    }),
  };
}

export const responses = itemKit({
  id: 'call_id',
  resultType: 'function_call_output',
  image: (url) => ({ type: 'input_image', image_url: url, detail: 'auto' }),
  reasoning: (signed) => ({ summary: [], encrypted_content: signed }),
  result: (_name, output) => ({ output }),
});

export const openaiAgents = itemKit({
  id: 'callId',
  resultType: 'function_call_result',
  image: (image) => ({ type: 'input_image', image }),
  reasoning: (signed) => ({ content: [], providerData: { encrypted_content: signed } }),
  result: (name, text) => ({ name, status: 'completed', output: { type: 'text', text } }),
});
