import type { Size } from '../format.js';
import { type Fields, isFields, stringOf } from './fields.js';
import { jsonText } from './json.js';
import { isToolData, labelOf, mediaOf } from './media.js';
import { fileText } from './media-bytes.js';
import { mediaCost, type Prices } from './media-cost.js';

/** Fields that a model does not read as text. */
const LABEL = /^(role|type|status|phase|id|.*_id|.*Id)$/;
const ENCRYPTED = /[sS]ignature$|^encrypted_(content|stdout)$|[eE]ncryptedContent$|^redactedData$/;
const ENCRYPTED_DATA_TYPES: unknown[] = ['redacted_thinking', 'reasoning.encrypted'];

/** Encrypted reasoning takes about this many base64 characters for each token of its plain text. */
const ENCRYPTED_CHARACTERS_PER_TOKEN = 6;
const CHARACTERS_PER_TOKEN = 4;
/** The tokens that a provider adds around each call and each result. */
const TOOL_FRAME = 3;

/** Measures any value by walking all of it, so that the text in a field or part that we do not know still counts. */
export function measure(message: unknown, prices: Prices): Size {
  const size: Size = { texts: [], tokens: 0 };

  function visit(value: unknown, payload?: unknown): void {
    if (value === payload) return;
    if (typeof value === 'string') size.texts.push(value);
    else if (Array.isArray(value)) for (const item of value) visit(item, payload);
    else if (isFields(value)) visitFields(value, payload);
  }

  function visitFields(fields: Fields, payload: unknown): void {
    const media = payload === undefined ? mediaOf(fields) : undefined;
    const text = media && fileText(media);
    if (text !== undefined) size.texts.push(text);
    else if (media) size.tokens += mediaCost(media, prices);
    if (isToolFrame(fields)) size.tokens += TOOL_FRAME;
    for (const key of Object.keys(fields)) {
      const value = fields[key];
      if (value == null || (typeof value === 'string' && LABEL.test(key))) continue;
      if (typeof value === 'string' && isEncrypted(fields, key)) size.tokens += encryptedCost(value, fields);
      else if (isToolData(fields, key)) size.texts.push(readableJson(value));
      else visit(value, media ? (media.data ?? null) : payload);
    }
  }

  /** The results of a provider's own tools can hold ciphertext. */
  function readableJson(value: unknown): string {
    if (typeof value === 'string') return value;
    return jsonText(value).replace(/"encryptedContent":"[^"\\]*"/g, (field) => {
      size.tokens += Math.ceil(field.length / ENCRYPTED_CHARACTERS_PER_TOKEN);
      return '';
    });
  }

  visit(message);
  return size;
}

/** The strings that a model would read in a value, one to a line. */
export function readableText(value: unknown): string {
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return value.map(readableText).filter(Boolean).join('\n');
  if (!isFields(value)) return '';
  const media = mediaOf(value);
  if (media) return `[${labelOf(media)}]`;
  const readable = Object.keys(value).filter(
    (key) => !LABEL.test(key) && !isEncrypted(value, key) && key !== 'providerOptions',
  );
  return readableText(readable.map((key) => value[key]));
}

function isEncrypted(fields: Fields, key: string): boolean {
  return ENCRYPTED.test(key) || (key === 'data' && ENCRYPTED_DATA_TYPES.includes(fields.type));
}

/** A signature contains the visible reasoning in encrypted form. That text is counted already, so it is subtracted here. */
function encryptedCost(ciphertext: string, fields: Fields): number {
  const shown = (stringOf(fields.thinking)?.length ?? 0) / CHARACTERS_PER_TOKEN;
  return Math.max(0, Math.ceil(ciphertext.length / ENCRYPTED_CHARACTERS_PER_TOKEN - shown));
}

function isToolFrame(fields: Fields): boolean {
  const id = fields.tool_call_id ?? fields.tool_use_id ?? fields.call_id ?? fields.callId ?? fields.toolCallId;
  return id !== undefined || (fields.name !== undefined && fields.role === undefined);
}
