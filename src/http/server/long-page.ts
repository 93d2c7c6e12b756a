import type { Page, PageOptions } from '../../api/common.js';
import { type Extra, isPlainJson, split } from '../../base/codec.js';
import { TurnkeepError } from '../../base/errors.js';
import { fingerprint } from '../../base/fingerprint.js';
import { pace } from '../../base/pace.js';
import { IN_PARTS } from '../../base/page.js';
import { ENVELOPE, JSON_TYPE, MAX_DEPTH, packPlain } from '../protocol/envelope.js';
import type { Call } from './route.js';

/** The most that an envelope's extras may hold in memory until its items have been sent. */
const HELD_EXTRAS = 4 * 1024 * 1024;

/** Reads the part of the page that begins at `cursor`. Some of its `items` may be hidden from the caller. */
type ReadPart<T> = (cursor: string | undefined, limit: number | undefined) => Promise<Page<T> & { count: number }>;
type Part<T> = Awaited<ReturnType<ReadPart<T>>>;

/**
 * Answers with a page of a list whose items may be large. Without a `limit` the page may be short. With one it keeps its
 * length, so if it does not fit in one read, it is read and sent in parts.
 */
export async function longPage<T>(
  call: Pick<Call, 'header' | 'sendTexts'>,
  query: PageOptions,
  list: (paging: PageOptions) => Promise<Page<T>>,
  shown: (items: T[]) => T[] = (items) => items,
): Promise<Page<T> | Response> {
  const read: ReadPart<T> = async (cursor, limit) => {
    const paging = { cursor, limit, [IN_PARTS]: true };
    const page = await list(paging);
    await pace();
    return { ...page, items: shown(page.items), count: page.items.length };
  };
  const first = await read(query.cursor, query.limit);
  const { count, ...page } = first;
  if (query.limit === undefined || count === query.limit || page.next === undefined) return page;

  const start = { cursor: query.cursor, left: query.limit };
  const isEnvelope = call.header('Accept')?.includes(ENVELOPE) ?? false;
  return call.sendTexts(textsOf(read, start, first, isEnvelope), isEnvelope ? ENVELOPE : JSON_TYPE);
}

async function* textsOf<T>(
  read: ReadPart<T>,
  start: { cursor: string | undefined; left: number },
  first: Part<T> | undefined,
  isEnvelope: boolean,
): AsyncGenerator<string, void> {
  const extras = new Extras(read);
  let { cursor, left } = start;
  let sent = 0;
  yield isEnvelope ? '{"json":{"items":[' : '{"items":[';
  do {
    const part = first ?? (await read(cursor, left));
    first = undefined;
    const text = isEnvelope ? extras.take(part, cursor, sent) : packPlain(part.items).text;
    if (part.items.length > 0) yield `${sent > 0 ? ',' : ''}${text.slice(1, -1)}`;
    sent += part.items.length;
    left -= part.count;
    cursor = part.next;
    await pace();
  } while (left > 0 && cursor !== undefined);
  yield cursor === undefined ? ']}' : `],"next":${JSON.stringify(cursor)}}`;
  if (isEnvelope) yield* extras.texts();
}

/** An envelope lists its binary values after its items. Those that are too large to hold are read a second time. */
class Extras<T> {
  readonly #parts: (() => string | Promise<string>)[] = [];
  #held = 0;

  constructor(private readonly read: ReadPart<T>) {}

  /** Returns the JSON of a part's items, the first of which is item `offset` of the page. */
  take({ items, count }: Part<T>, cursor: string | undefined, offset: number): string {
    const { json, extras } = textsOfItems(items, offset);
    this.#held += extras.length;
    if (extras !== '') {
      this.#parts.push(
        this.#held <= HELD_EXTRAS ? held(extras) : this.#again(cursor, count, offset, fingerprint(json)),
      );
    }
    return json;
  }

  #again(cursor: string | undefined, count: number, offset: number, sent: string): () => Promise<string> {
    return async () => {
      const { json, extras } = textsOfItems((await this.read(cursor, count)).items, offset);
      if (fingerprint(json) === sent) return extras;
      throw new TurnkeepError('CONFLICT', 'The list changed while a page of it was being sent', { reason: 'changed' });
    };
  }

  async *texts(): AsyncGenerator<string, void> {
    yield ',"extras":[';
    for (const [index, part] of this.#parts.entries()) {
      await pace();
      yield `${index > 0 ? ',' : ''}${await part()}`;
    }
    yield ']}';
  }
}

const held = (text: string) => () => text;

function textsOfItems(items: unknown[], offset: number): { json: string; extras: string } {
  if (isPlainJson(items, MAX_DEPTH)) return { json: JSON.stringify(items), extras: '' };
  const { json, extras } = split(items, 'items', MAX_DEPTH);
  const placed = extras.map(
    ([[index, ...path], type, data]): Extra => [['items', Number(index) + offset, ...path], type, data],
  );
  return { json: JSON.stringify(json), extras: JSON.stringify(placed).slice(1, -1) };
}
