import { expect, test } from 'vitest';
import { readJson } from '../../../src/http/server/body.js';

const read = (text) => readJson({ headers: new Headers(), chunks: () => [Buffer.from(text)] }, 2 ** 23);

test.each([0, 1])('brackets in a long string are not nesting, with its escapes shifted by %i', async (shift) => {
  const value = ['x'.repeat(shift) + '"'.repeat(200_000) + '['.repeat(400_000)];
  expect(await read(JSON.stringify(value))).toEqual(value);
});

test('nesting is counted through the whole of a long body', async () => {
  const text = `${`[${' '.repeat(4000)}`.repeat(300)}${']'.repeat(300)}`;
  await expect(read(text)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
});
