import { describe, expect, test } from 'vitest';
import { atOnce } from '../../../src/base/pace.js';
import { analysing, blockOf } from '../../../src/features/search/corpus.js';
import { excerptOf } from '../../../src/features/search/excerpt.js';
import { GatheredPostings, packPostings, shardsOf, unpackPostings } from '../../../src/features/search/packing.js';
import { range, user } from '../../support/chat.js';
import { databases } from '../../support/databases.js';
import { openKeep } from '../../support/keep.js';

const orders = (first, last) => range(first, last).map((n) => `Order ${1e6 + n} für 東京 has left.`);

test('a block with more terms than are held at once is packed with all their postings', () => {
  const passages = [orders(1, 40_000), orders(39_990, 40_010), orders(1, 20_000)].map((sentences, index) => ({
    seq: index + 1,
    at: 0,
    author: '',
    byUser: true,
    text: sentences.join(' '),
  }));
  const gathered = new GatheredPostings();
  atOnce(analysing(passages, (term, document) => gathered.add(term, document)));
  const shards = atOnce(packPostings(gathered));
  const read = (term) =>
    shardsOf(term).flatMap((shard) => unpackPostings(shards.get(shard) ?? [], Buffer.from(term)) ?? []);

  const { postings } = blockOf(passages);
  expect([...postings.keys()].map(read)).toEqual([...postings.values()]);
  expect(read('東京')).toEqual([0, 40_000, 1, 21, 2, 20_000]);
});

test.each([
  ['prose', orders(1, 30_000).join(' ')],
  ['one letter to a line', 'a\n'.repeat(500_000)],
  ['words of 128 letters', `${'x'.repeat(128)} `.repeat(8000)],
  ['no words', '. '.repeat(500_000)],
])('an excerpt of a megabyte of %s is found in many steps', (_, text) => {
  expect([...excerptOf(text, ['kettle'])].length).toBeGreaterThan(25);
});

describe.each(databases)('a hit in the middle of a very long message on $name', ({ create }) => {
  test('is shown by a search and quoted by recall', async () => {
    const ada = (await openKeep(await create())).user('ada');
    const text = [...orders(1, 9000), 'The red kettle is in aisle nine.', ...orders(9001, 18_000)].join(' ');
    await (await ada.session('stock')).append([user(text)]);
    const asking = await ada.session('asking', { recall: { from: 'user' } });

    expect((await ada.search('red kettle'))[0].text).toContain('The red kettle is in aisle nine.');
    await asking.append([user('Where is the red kettle?')]);
    expect((await asking.context()).recalled[0].text).toContain('The red kettle is in aisle nine.');
  });
});
