import { expect, it } from 'vitest';
import { dimensionsOf } from '../../src/formats/common/dimensions.js';
import { formatOf } from '../../src/formats/index.js';
import { png } from '../support/conversations/index.js';

const hex = (digits) => Buffer.concat([Buffer.from(digits.replaceAll(' ', ''), 'hex'), Buffer.alloc(32)]);
const webp = (digits) => hex(`52494646 00000000 57454250 ${digits}`);
const HEADERS = {
  png: png(40, 640, 480),
  gif: hex('474946383961 8002 e001'),
  jpeg: hex('ffd8 ffe0 0004 0000 ffc2 0011 08 01e0 0280'),
  'lossy webp': webp('56503820 00000000 000000 9d012a 8002 e001'),
  'lossless webp': webp('5650384c 00000000 2f 7fc27700'),
  'extended webp': webp('56503858 00000000 00000000 7f0200 df0100'),
};
const sizeOf = (part, name = 'openai') => formatOf(name).size({ role: 'user', content: [part] });

it.each(Object.entries(HEADERS))('reads the dimensions of a %s, and survives any cut in it', (_, header) => {
  expect(dimensionsOf(header)).toEqual({ width: 640, height: 480 });
  for (let length = 0; length < header.length; length++)
    expect(() => dimensionsOf(header.subarray(0, length))).not.toThrow();
});

it("prices an image by its provider's rule", () => {
  const data = png(40, 1024, 1024).toString('base64');
  const url = `data:image/png;base64,${data}`;
  expect(sizeOf({ type: 'image_url', image_url: { url } }).tokens).toBe(765);
  expect(sizeOf({ type: 'image_url', image_url: { url, detail: 'low' } }).tokens).toBe(85);
  expect(sizeOf({ type: 'image', source: { type: 'base64', data } }, 'anthropic').tokens).toBe(1399);
});

it('prices a PDF by its pages and a clip by its length', () => {
  const pdf = Buffer.from('%PDF /Type /Pages /Type /Page /Type/Page').toString('base64');
  expect(sizeOf({ type: 'file', file: { file_data: `data:application/pdf;base64,${pdf}` } })).toEqual({
    texts: [],
    tokens: 3000,
  });
  const wave = Buffer.alloc(96_000 * 10);
  wave.write('RIFF....WAVEfmt ');
  wave.writeUInt32LE(96_000, 28);
  expect(sizeOf({ type: 'input_audio', input_audio: { data: wave.toString('base64') } })).toEqual({
    texts: [],
    tokens: 320,
  });
});
