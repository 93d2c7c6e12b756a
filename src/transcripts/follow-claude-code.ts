import { stat } from 'node:fs/promises';
import type { Entry } from '../index.js';
import { utf8Chunks } from './bytes.js';
import { type ClaudeCodeState, claudeCodeReader } from './claude-code.js';
import { type JsonValue, jsonValues } from './json-values.js';
import type { Piece } from './piece.js';

/** Where to go on reading. It is plain JSON, to be stored with the entries that came with it. */
export interface ClaudeCodeCursor extends ClaudeCodeState {
  offset: number;
  line: number;
}

export interface ClaudeCodeBatch {
  entries: Entry<unknown>[];
  cursor: ClaudeCodeCursor;
}

const START: ClaudeCodeCursor = { offset: 0, line: 1 };
const BATCH_ENTRIES = 500;
const BATCH_BYTES = 4 * 2 ** 20;

/**
 * Reads a growing Claude Code transcript from a cursor, in time that depends only on what is new. The cursor stays
 * at the start of the last reply, which may still grow, so its entries come again under the same ids: `write()` ignores
 * those that are equal and replaces the others. Half a line at the end is left for the next call. A file that has
 * shrunk is read from its start.
 */
export async function* followClaudeCode(path: string, cursor = START): AsyncGenerator<ClaudeCodeBatch> {
  const { size } = await stat(path);
  const { offset, line, ...state } = cursor.offset <= size ? cursor : START;
  const reader = claudeCodeReader(state);
  let entries: Entry<unknown>[] = [];
  let batchStart = offset;
  let last: JsonValue | undefined;

  function take(pieces: Iterable<Piece>): void {
    for (const piece of pieces) if (piece.type === 'entry') entries.push(piece.entry);
  }

  function cursorAfter(source: JsonValue): ClaudeCodeCursor {
    const reply = reader.openReply();
    if (reply) return { ...reader.state, offset: reply.offset, line: reply.line };
    const lines = source.text.split('\n').length - 1;
    return { ...reader.state, offset: source.offset + Buffer.byteLength(source.text), line: source.line + lines };
  }

  const chunks = utf8Chunks(path, { start: offset, end: size });
  for await (last of jsonValues(chunks, { from: { offset, line }, onCutOff: () => {} })) {
    take(reader.read(last));
    if (entries.length >= BATCH_ENTRIES || (entries.length > 0 && last.offset - batchStart >= BATCH_BYTES)) {
      yield { entries, cursor: cursorAfter(last) };
      entries = [];
      batchStart = last.offset;
    }
  }
  if (!last) return;
  const next = cursorAfter(last);
  take(reader.end?.() ?? []);
  yield { entries, cursor: next };
}
