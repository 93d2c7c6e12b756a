import { messageOf, TurnkeepError } from '../errors.js';
import { type Check, callable, isRecord, record, string } from '../values/check.js';

/** What Turnkeep uses of an AI SDK embedding model. `provider` and `modelId` together identify its vectors. */
export interface Embedder {
  readonly provider: string;
  readonly modelId: string;
  readonly maxEmbeddingsPerCall?: PromiseLike<number | undefined> | number | undefined;
  doEmbed(options: { values: string[]; abortSignal?: AbortSignal }): PromiseLike<{ embeddings: ArrayLike<number>[] }>;
}

/** A direction, with its largest component scaled to 127. */
export type Vector = Int8Array;

const MAX_DIMENSIONS = 16_384;

export const checkEmbedder: Check<Embedder> = (value, path) => {
  const model = record(value, path);
  string(model.provider, `${path}.provider`);
  string(model.modelId, `${path}.modelId`);
  callable()(model.doEmbed, `${path}.doEmbed`);
  return value as Embedder;
};

export function identityOf({ provider, modelId }: Embedder): string {
  return JSON.stringify([provider, modelId]);
}

/** One vector for each text, or `UNAVAILABLE`. It ends when `signal` aborts, even if the model ignores that. */
export async function embed(embedder: Embedder, texts: readonly string[], signal: AbortSignal): Promise<Vector[]> {
  let abort = () => {};
  const aborted = new Promise<never>((_, reject) => {
    abort = () => reject(signal.reason);
  });
  signal.addEventListener('abort', abort);
  try {
    return await Promise.race([aborted, embedInCalls(embedder, texts, signal)]);
  } catch (cause) {
    throw new TurnkeepError('UNAVAILABLE', `The embedder failed: ${messageOf(cause)}`, undefined, { cause });
  } finally {
    signal.removeEventListener('abort', abort);
  }
}

async function embedInCalls(embedder: Embedder, texts: readonly string[], signal: AbortSignal): Promise<Vector[]> {
  const size = Math.max(1, Math.floor((await embedder.maxEmbeddingsPerCall) || texts.length));
  const vectors: Vector[] = [];
  for (let start = 0; start < texts.length; start += size) {
    signal.throwIfAborted();
    const values = texts.slice(start, start + size);
    const reply: unknown = await embedder.doEmbed({ values, abortSignal: signal });
    const embeddings = isRecord(reply) && Array.isArray(reply.embeddings) ? reply.embeddings : [];
    if (embeddings.length !== values.length) throw malformed(`${embeddings.length} vectors for ${values.length} texts`);
    vectors.push(...Array.from(embeddings, quantised));
  }
  if (new Set(vectors.map(({ length }) => length)).size > 1) throw malformed('vectors of different sizes');
  return vectors;
}

function quantised(embedding: unknown): Vector {
  const isList = Array.isArray(embedding) || embedding instanceof Float32Array || embedding instanceof Float64Array;
  if (!isList || embedding.length > MAX_DIMENSIONS) throw malformed('something other than a vector');
  const values: number[] = Array.from(embedding);
  if (!values.every(Number.isFinite)) throw malformed('a vector with a component that is not a finite number');
  const largest = values.reduce((a, b) => Math.max(a, Math.abs(b)), 0);
  if (largest === 0) throw malformed('a vector with no direction');
  return Int8Array.from(values, (value) => Math.round((value / largest) * 127));
}

function malformed(what: string): TurnkeepError {
  return new TurnkeepError('UNAVAILABLE', `it returned ${what}`);
}

/** Gives the cosine between `query` and a stored vector, or NaN for one of another size. */
export function cosineTo(query: Vector): (stored: Uint8Array) => number {
  const norm = query.reduce((sum, value) => sum + value * value, 0);
  return (stored) => {
    if (stored.length !== query.length) return Number.NaN;
    let product = 0;
    let storedNorm = 0;
    for (let index = 0; index < query.length; index++) {
      const value = ((stored[index] ?? 0) << 24) >> 24;
      product += value * (query[index] ?? 0);
      storedNorm += value * value;
    }
    return product / Math.sqrt(norm * storedNorm);
  };
}
