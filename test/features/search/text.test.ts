import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { atOnce } from '../../../src/base/pace.js';
import { blockOf, listOf } from '../../../src/features/search/corpus.js';
import { periodsIn } from '../../../src/features/search/dates.js';
import { PackedDocuments, packDocuments } from '../../../src/features/search/documents.js';
import { excerptOf } from '../../../src/features/search/excerpt.js';
import { packPostings, shardsOf, unpackPostings } from '../../../src/features/search/packing.js';
import { questionOf } from '../../../src/features/search/question.js';
import { countTerms } from '../../../src/features/search/terms.js';

const anyText = fc.string({
  unit: fc.oneof(
    fc.string({ unit: 'binary', maxLength: 1 }),
    fc.constantFrom('\0', '\ud800', ' ', "'", '.', 'a', '東'),
  ),
});

describe('terms', () => {
  test.each([
    ['She was running late', 'runs'],
    ['We bought two bikes', 'buy bike'],
    ['Caroline’s dog', "caroline's"],
    ['Café Zürich, Straße 5', 'cafe ZURICH strasse'],
    ['cafe\u0301', 'café'],
    ['ＡＢＣ１２３ and ﬁles', 'abc123 file'],
    ['Привет, Москва', 'москва'],
    ['मुझे किताब पसंद है', 'किताब'],
    ['我住在北京市朝阳区', '北京'],
    ['我的猫很可爱', '猫'],
    ['来週東京でラーメンを食べる', '東京 ﾗｰﾒﾝ'],
    ['新しいiPhoneを買った', 'iphone'],
    ['서울에서 만나요', '서울'],
    ['see src/db/userStore.ts:42', 'userStore.ts'],
    ['see src/db/userStore.ts', 'src/db/userStore.ts'],
    ['call parseHTTPResponse()', 'http response parse'],
    ['MAX_RETRY_COUNT', 'retry'],
    ['booking ZX-4821-B for ann@example.org', 'zx-4821-b 4821 ann@example.org'],
    ['flight UA857', '857'],
    ['I ❤️ 🍕', '🍕 ❤'],
    ['To be or not to be', 'to be'],
    ['before\0after\ud800word', 'word'],
  ])('%j holds every term of %j', (text, query) => {
    const { terms } = questionOf(query, 0);
    expect(terms).not.toEqual([]);
    expect([...countTerms(text).keys()]).toEqual(expect.arrayContaining(terms));
  });

  test('stop words and contractions count only in a query that has nothing else', () => {
    expect(questionOf("Why won't the printer work?", 0).terms).toEqual(['printer', 'work']);
  });

  test('any text gives terms that survive UTF-8', () => {
    fc.assert(
      fc.property(anyText, (text) => [...countTerms(text).keys()].every((term) => term !== '' && term.isWellFormed())),
    );
  });

  test('a huge run without spaces gives short terms', () => {
    for (const unit of ['a', 'a.', '東']) {
      expect(Math.max(...[...countTerms(unit.repeat(100_000)).keys()].map(({ length }) => length))).toBeLessThan(200);
    }
  });
});

describe('dates in a query', () => {
  const wednesday = Date.parse('2024-03-13T12:00Z');
  test.each([
    ['on 7 May, 2023', '2023-05-07', '2023-05-08'],
    ['on May 7th 2023', '2023-05-07', '2023-05-08'],
    ['the deploy of 2023-05-07', '2023-05-07', '2023-05-08'],
    ['in Dec 2022', '2022-12-01', '2023-01-01'],
    ['in June', '2023-06-01', '2023-07-01'],
    ['in February', '2024-02-01', '2024-03-01'],
    ['during 2021', '2021-01-01', '2022-01-01'],
    ['yesterday', '2024-03-12', '2024-03-13'],
    ['last Saturday', '2024-03-09', '2024-03-10'],
    ['last Wednesday', '2024-03-06', '2024-03-07'],
    ['a couple of days ago', '2024-03-11', '2024-03-12'],
    ['two weeks ago', '2024-02-25', '2024-03-03'],
    ['in the past 3 days', '2024-03-10T12:00Z', '2024-03-13T12:00Z'],
  ])('%s', (query, start, end) => {
    expect(periodsIn(query, wednesday)).toEqual([{ start: Date.parse(start), end: Date.parse(end) }]);
  });

  test.each(['may I march on', 'port 2020', 'the last one'])('%j names none', (query) => {
    expect(periodsIn(query, wednesday)).toEqual([]);
  });
});

describe('excerpts', () => {
  test('show the stretch where the terms meet', () => {
    const text = `${'red wall. '.repeat(500)}The red kettle is broken. ${'Other things. '.repeat(500)}`;
    const excerpt = atOnce(excerptOf(text, questionOf('red kettle', 0).terms));
    expect(excerpt).toMatch(/^….*red kettle is broken.*…$/);
    expect(excerpt.length).toBeLessThanOrEqual(1000);
  });

  test('find the place inside a run of Chinese', () => {
    expect(atOnce(excerptOf(`${'天气很好'.repeat(500)}北京${'天气很好'.repeat(500)}`, ['北京']))).toContain('北京');
  });

  test('never split a character', () => {
    for (const pad of ['', ' ']) {
      const text = `${'😀'.repeat(900)}${pad}kettle${'😀'.repeat(900)}`;
      expect(atOnce(excerptOf(text, questionOf('kettle', 0).terms)).isWellFormed()).toBe(true);
    }
  });
});

test('a packed block reads back equal', () => {
  const passage = fc.record({
    text: fc.oneof(anyText, fc.lorem({ maxCount: 200 })),
    at: fc.oneof(fc.maxSafeInteger(), fc.nat(), fc.nat(300)),
    author: fc.constantFrom('', 'Ann', '李'),
    byUser: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(passage, { maxLength: 60, size: 'max' }), (passages) => {
      const { documents, postings } = blockOf(passages.map((fields, index) => ({ ...fields, seq: 1 + index * 200 })));
      const unpacked = new PackedDocuments(packDocuments(listOf(documents)));
      expect([unpacked.terms, listOf(unpacked)]).toEqual([documents.terms, listOf(documents)]);
      const shards = atOnce(packPostings(postings));
      const read = (term) =>
        shardsOf(term).flatMap((shard) => unpackPostings(shards.get(shard) ?? [], Buffer.from(term)) ?? []);
      expect([...postings.keys()].map(read)).toEqual([...postings.values()]);
    }),
    { numRuns: 30 },
  );
});
