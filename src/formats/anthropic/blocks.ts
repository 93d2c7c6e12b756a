import type { Fields } from '../common/fields.js';

export const isCall = (block: Fields) => block.type === 'tool_use';
export const isResult = (block: Fields) => block.type === 'tool_result';
export const isThinking = (block: Fields) => block.type === 'thinking' || block.type === 'redacted_thinking';

/** The call or the result of a tool that Anthropic runs, such as `server_tool_use` or `web_search_tool_result`. */
export const isHosted = (block: Fields) => /_tool_(use|result)$/.test(String(block.type));
