import { expect, test } from 'vitest';
import { identifiersIn } from '../../src/formats/text/identifiers.js';
import { shortenText } from '../../src/formats/text/preview.js';

test('the search for identifiers stops at so many different ones', () => {
  expect(identifiersIn('ord_1 ord_1 and ord_2 then ord_3', 2)).toEqual(['ord_1', 'ord_2']);
});

test('a preview still mentions an identifier that lies far into a long text', () => {
  const filler = 'nothing to note here. '.repeat(20_000);
  expect(shortenText(`${filler}ord_77123 ${filler}`, 200)).toMatch(/they mention: ord_77123 …/);
});
