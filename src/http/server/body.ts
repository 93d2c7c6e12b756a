import type { Readable } from 'node:stream';
import { invalid, messageOf, TurnkeepError } from '../../base/errors.js';
import { LIMITS, tooLarge } from '../../base/limits.js';
import { parsing, TooDeep } from '../../base/long-json.js';
import { pace, paced } from '../../base/pace.js';
import { ENVELOPE, JSON_TYPE, MAX_DEPTH, unpack } from '../protocol/envelope.js';
import { linesOf } from '../protocol/lines.js';
import { Refusal } from './problem.js';

/** `curl -d` labels whatever it sends as a form. */
const READ_AS_JSON = ['', JSON_TYPE, 'application/x-www-form-urlencoded', 'text/plain'];

/** What is read of a request. */
export interface Upload {
  headers: Headers;
  /** Stopping early leaves the stream open, since closing it would end the connection before the answer is sent. */
  chunks(): AsyncIterable<Uint8Array> | Uint8Array[];
}

/** Under `node:http` the body is read from Node's own stream, which takes a fraction of the time of a web stream. */
export function uploadOf(request: Request, incoming: Readable | undefined): Upload {
  return {
    headers: request.headers,
    chunks: () =>
      incoming && !incoming.readableDidRead
        ? incoming.iterator({ destroyOnReturn: false })
        : (request.body?.values({ preventCancel: true }) ?? []),
  };
}

/** The body as text, in pieces. It is refused as soon as it is known to be too long. */
async function* textOf(request: Upload, limit: number): AsyncGenerator<string> {
  const declared = Number(request.headers.get('Content-Length'));
  if (declared > limit) throw tooLarge('the body', declared, limit, 'bytes');
  if ((request.headers.get('Content-Encoding') ?? 'identity') !== 'identity') {
    throw new Refusal(415, invalid('the body', 'must not be compressed'));
  }
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let bytes = 0;
  try {
    for await (const chunk of request.chunks()) {
      bytes += chunk.length;
      if (bytes > limit) throw tooLarge('the body', bytes, limit, 'or more bytes');
      yield decoder.decode(chunk, { stream: true });
    }
    yield decoder.decode();
  } catch (error) {
    throw error instanceof TurnkeepError ? error : invalid('the body', 'is cut short, or is not UTF-8');
  }
}

async function parse(text: string, path: string): Promise<unknown> {
  try {
    return await paced(parsing(text, MAX_DEPTH));
  } catch (error) {
    if (error instanceof TooDeep) throw tooLarge(path, LIMITS.nesting + 1, LIMITS.nesting, 'or more levels');
    throw invalid(path, `is not JSON: ${messageOf(error)}`);
  }
}

/** An empty body is an empty object. */
export async function readJson(request: Upload, limit: number): Promise<unknown> {
  const type = (request.headers.get('Content-Type') ?? '').replace(/\s*;.*/, '').toLowerCase();
  if (type !== ENVELOPE && !READ_AS_JSON.includes(type)) {
    throw new Refusal(415, invalid('the body', `must be ${JSON_TYPE} or ${ENVELOPE}`));
  }
  let text = '';
  for await (const piece of textOf(request, limit)) text += piece;
  if (text === '') return {};
  const json = await parse(text, 'the body');
  return type === ENVELOPE ? unpack(json) : json;
}

export async function readLines(request: Upload, limit: number): Promise<unknown[]> {
  const records: unknown[] = [];
  for await (const line of linesOf(textOf(request, limit))) {
    records.push(await parse(line, `records[${records.length}]`));
    await pace();
  }
  return records;
}
