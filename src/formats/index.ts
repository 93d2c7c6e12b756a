import { TurnkeepError } from '../errors.js';
import type { MessageFormat } from './format.js';
import { openai } from './openai.js';
import type { Format } from './types.js';

export type { ContextMessageOf, ContextSystemOf, Format, MessageOf, SystemOf } from './types.js';

export const FORMATS = ['openai', 'responses', 'openai-agents', 'anthropic', 'gemini', 'ai-sdk'] as const;

export function formatOf(name: Format): MessageFormat {
  if (name !== 'openai') throw new TurnkeepError('UNAVAILABLE', `The ${name} format is not available`);
  return openai;
}
