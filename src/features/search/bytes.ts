import { TurnkeepError } from '../../base/errors.js';

/** Writes whole numbers from 0 to 2^53 in seven bits a byte, and texts as UTF-8 after their length. */
export class ByteWriter {
  #bytes = Buffer.allocUnsafe(64);
  #length = 0;

  number(value: number): void {
    this.#reserve(8);
    let rest = value;
    for (; rest >= 128; rest = Math.floor(rest / 128)) this.#bytes[this.#length++] = 128 + (rest % 128);
    this.#bytes[this.#length++] = rest;
  }

  text(text: string): void {
    const length = Buffer.byteLength(text);
    this.number(length);
    this.#reserve(length);
    this.#length += this.#bytes.write(text, this.#length);
  }

  /** A copy, since a small `Buffer` shares its memory with others, all of which would be sent to a thread with it. */
  finish(): Uint8Array {
    return new Uint8Array(this.#bytes.subarray(0, this.#length));
  }

  #reserve(count: number): void {
    if (this.#length + count <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafe(2 * (this.#length + count));
    this.#bytes.copy(larger, 0, 0, this.#length);
    this.#bytes = larger;
  }
}

/** How many bytes `ByteWriter` takes for a number. */
export function widthOf(value: number): number {
  return value < 128 ? 1 : 1 + widthOf(Math.floor(value / 128));
}

export class ByteReader {
  readonly #bytes: Uint8Array;
  #position = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  get done(): boolean {
    return this.#position >= this.#bytes.length;
  }

  get position(): number {
    return this.#position;
  }

  number(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.#bytes[this.#position++];
      if (byte === undefined) throw new TurnkeepError('CORRUPT', 'A row of the search index is cut short');
      if (byte < 128) return value + byte * scale;
      value += (byte - 128) * scale;
    }
  }

  chunk(): Uint8Array {
    const length = this.number();
    this.#position += length;
    return this.#bytes.subarray(this.#position - length, this.#position);
  }

  text(): string {
    const bytes = this.chunk();
    return bytes.length === 0 ? '' : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
  }

  skipChunk(): void {
    const length = this.number();
    this.#position += length;
  }

  /** Passes the next byte string, and tells whether it equals `wanted`. */
  chunkIs(wanted: Uint8Array): boolean {
    const length = this.number();
    const start = this.#position;
    this.#position += length;
    if (length !== wanted.length) return false;
    for (let index = length - 1; index >= 0; index--) if (wanted[index] !== this.#bytes[start + index]) return false;
    return true;
  }
}
