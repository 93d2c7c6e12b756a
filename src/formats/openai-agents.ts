// The items of the OpenAI Agents SDK.

import { type Fields, fieldsOf } from './common/fields.js';
import { commonTools, EMPTY_IMAGE, type Tool, typedTool } from './items/dialect.js';
import { itemFormat } from './items/item-format.js';

const ID = 'callId';
const emptyScreenshot = { type: 'computer_screenshot', data: EMPTY_IMAGE };

/** The SDK wraps an item that it has no type for in a hosted call. */
const wraps = (type: string) => (item: Fields) =>
  item.type === 'hosted_tool_call' && (item.name === type || fieldsOf(item.providerData).type === type);

const mcpApproval: Tool = {
  kind: 'mcp_approval',
  input: 'arguments',
  isCall: wraps('mcp_approval_request'),
  isResult: wraps('mcp_approval_response'),
  idOf: (item) => fieldsOf(item.providerData).approval_request_id ?? fieldsOf(item.providerData).id ?? item.id,
  blankCall: ({ id, name }) => ({
    type: 'hosted_tool_call',
    id,
    name,
    providerData: { type: 'mcp_approval_request', id, name, server_label: 'erased', arguments: '{}' },
  }),
  result: ({ id }, reason) => ({
    type: 'hosted_tool_call',
    name: 'mcp_approval_response',
    providerData: { approval_request_id: id, approve: false, reason },
  }),
};

export const openaiAgents = itemFormat({
  format: 'openai-agents',
  idField: ID,
  emptyScreenshot,
  reply: (text) => ({
    type: 'message',
    role: 'assistant',
    status: 'completed',
    content: [{ type: 'output_text', text }],
  }),
  tools: [
    typedTool(ID, {
      kind: 'function',
      types: ['function_call', 'function_call_result'],
      input: 'arguments',
      blank: ({ name }) => ({ name, arguments: '{}' }),
      result: (text, { name }) => ({ name, status: 'completed', output: { type: 'text', text } }),
    }),
    typedTool(ID, {
      kind: 'computer',
      types: ['computer_call', 'computer_call_result'],
      input: 'action',
      blank: () => ({ status: 'completed', action: { type: 'screenshot' } }),
      result: () => ({ output: emptyScreenshot }),
    }),
    typedTool(ID, {
      kind: 'shell',
      types: ['shell_call', 'shell_call_output'],
      input: 'action',
      blank: () => ({ status: 'completed', action: { commands: [] } }),
      result: (stderr) => ({ output: [{ stdout: '', stderr, outcome: { type: 'exit', exitCode: 1 } }] }),
    }),
    mcpApproval,
    ...commonTools(ID),
  ],
});
