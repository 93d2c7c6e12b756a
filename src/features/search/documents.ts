import { TurnkeepError } from '../../base/errors.js';
import { ByteReader, ByteWriter } from './bytes.js';
import type { Document, Documents } from './corpus.js';

/*
 * A block's documents are stored as columns of one width each, so that a search reads the few that it needs and decodes
 * no other. The bytes are: the count, the sum of the lengths, the authors, and then the four columns.
 */

const BY_USER = 1;
const ASKS = 2;
const TELLS_TIME = 4;
const FLAG_VALUES = 8;

/** A column begins with its width in one byte, and with the double to which its values are added. */
const COLUMN_HEADER = 9;

/** Stores each value as its distance from the least, in 0, 1, 2 or 4 bytes. Values further apart are whole doubles. */
function packColumn(values: readonly number[]): Buffer {
  const least = Math.min(...values);
  const span = Math.max(0, Math.max(...values) - least);
  const width = [0, 1, 2, 4].find((bytes) => span < 256 ** bytes) ?? 8;
  const column = Buffer.alloc(COLUMN_HEADER + width * values.length);
  column.writeUInt8(width);
  column.writeDoubleLE(least, 1);
  for (const [index, value] of values.entries()) {
    if (width === 8) column.writeDoubleLE(value, COLUMN_HEADER + index * width);
    else if (width > 0) column.writeUIntLE(value - least, COLUMN_HEADER + index * width, width);
  }
  return column;
}

class Column {
  readonly #width: number;
  readonly #least: number;
  readonly #first: number;
  /** Where the next column starts. */
  readonly end: number;

  constructor(
    private readonly view: DataView,
    start: number,
    count: number,
  ) {
    this.#first = start + COLUMN_HEADER;
    this.#width = start < view.byteLength ? view.getUint8(start) : 0;
    this.end = this.#first + this.#width * count;
    if (this.end > view.byteLength) throw new TurnkeepError('CORRUPT', 'A row of the search index is cut short');
    this.#least = view.getFloat64(start + 1, true);
  }

  at(index: number): number {
    const width = this.#width;
    const place = this.#first + index * width;
    if (width === 0) return this.#least;
    if (width === 1) return this.#least + this.view.getUint8(place);
    if (width === 2) return this.#least + this.view.getUint16(place, true);
    return width === 4 ? this.#least + this.view.getUint32(place, true) : this.view.getFloat64(place, true);
  }
}

export function packDocuments(documents: readonly Document[]): Uint8Array {
  const authors = [...new Set(documents.map(({ author }) => author))];
  const header = new ByteWriter();
  header.number(documents.length);
  header.number(documents.reduce((sum, { length }) => sum + length, 0));
  header.number(authors.length);
  for (const author of authors) header.text(author);
  const traitsOf = ({ author, byUser, asks, tellsTime }: Document): number =>
    authors.indexOf(author) * FLAG_VALUES + (byUser ? BY_USER : 0) + (asks ? ASKS : 0) + (tellsTime ? TELLS_TIME : 0);
  const columns = [
    // Numbers mostly rise by one, so less the index they are all the same, and take no room.
    documents.map(({ seq }, index) => seq - index),
    documents.map(({ at }) => at),
    documents.map(traitsOf),
    documents.map(({ length }) => length),
  ];
  return Buffer.concat([header.finish(), ...columns.map(packColumn)]);
}

/** Reads what `packDocuments` wrote. */
export class PackedDocuments implements Documents {
  readonly length: number;
  readonly terms: number;
  readonly #authors: string[] = [];
  readonly #seqs: Column;
  readonly #times: Column;
  readonly #traits: Column;
  readonly #lengths: Column;

  constructor(bytes: Uint8Array) {
    const header = new ByteReader(bytes);
    this.length = header.number();
    this.terms = header.number();
    for (let left = header.number(); left > 0; left--) this.#authors.push(header.text());
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.#seqs = new Column(view, header.position, this.length);
    this.#times = new Column(view, this.#seqs.end, this.length);
    this.#traits = new Column(view, this.#times.end, this.length);
    this.#lengths = new Column(view, this.#traits.end, this.length);
  }

  at(index: number): Document {
    const traits = this.#traits.at(index);
    return {
      seq: this.#seqs.at(index) + index,
      at: this.#times.at(index),
      author: this.#authors[Math.floor(traits / FLAG_VALUES)] ?? '',
      byUser: (traits & BY_USER) > 0,
      length: this.#lengths.at(index),
      asks: (traits & ASKS) > 0,
      tellsTime: (traits & TELLS_TIME) > 0,
    };
  }
}
