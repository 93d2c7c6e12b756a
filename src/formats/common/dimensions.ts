export interface Dimensions {
  width: number;
  height: number;
}

/** Read from the start of a PNG, JPEG, GIF or WebP file: the four kinds that every provider takes. */
export function dimensionsOf(head: Buffer): Dimensions | undefined {
  if (head.length < 30) return undefined;
  const found = read(head);
  return found && found.width > 0 && found.height > 0 ? found : undefined;
}

function read(head: Buffer): Dimensions | undefined {
  const has = (tag: string, at: number) => head.toString('latin1', at, at + tag.length) === tag;
  if (has('\x89PNG', 0) && has('IHDR', 12)) return { width: head.readUInt32BE(16), height: head.readUInt32BE(20) };
  if (has('GIF8', 0)) return { width: head.readUInt16LE(6), height: head.readUInt16LE(8) };
  if (has('\xff\xd8', 0)) return readJpeg(head);
  if (has('WEBPVP8X', 8)) return { width: head.readUIntLE(24, 3) + 1, height: head.readUIntLE(27, 3) + 1 };
  if (has('WEBPVP8 ', 8)) return { width: head.readUInt16LE(26) & 0x3fff, height: head.readUInt16LE(28) & 0x3fff };
  if (!has('WEBPVP8L', 8)) return undefined;
  const bits = head.readUInt32LE(21);
  return { width: (bits & 0x3fff) + 1, height: ((bits >>> 14) & 0x3fff) + 1 };
}

/** Baseline, extended and progressive frames. */
const FRAME_MARKERS = [0xc0, 0xc1, 0xc2];

function readJpeg(head: Buffer): Dimensions | undefined {
  for (let at = 2; at + 9 <= head.length && head[at] === 0xff; at += 2 + head.readUInt16BE(at + 2)) {
    if (FRAME_MARKERS.includes(head.readUInt8(at + 1))) {
      return { width: head.readUInt16BE(at + 7), height: head.readUInt16BE(at + 5) };
    }
  }
  return undefined;
}
