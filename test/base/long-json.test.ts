import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { decoding, encode } from '../../src/base/codec.js';
import { PIECE, parsing, TooDeep } from '../../src/base/long-json.js';
import { atOnce } from '../../src/base/pace.js';

const GAP = ' '.repeat(PIECE + 1);
const pick = (...texts) => fc.constantFrom(...texts);
const space = pick('', '', '', '\n', GAP);
const padded = (text) => fc.tuple(space, text, space).map((parts) => parts.join(''));
const key = pick('"a"', '"b"', '""', '"7"', '"2"', '"__proto__"', '"toJSON"', '"],\\"{"');
const listOf = (open, member, close) =>
  fc.tuple(fc.array(member, { maxLength: 4 }), space).map(([members, gap]) => open + members.join() + gap + close);

/** JSON texts that white space makes long at any level. Keys repeat, and strings look like structure. */
const { json } = fc.letrec((tie) => ({
  json: padded(
    fc.oneof(
      { maxDepth: 4 },
      pick('0', '-1.5e3', 'null', 'true', '"\\\\"', '"\\\\\\""', '"[{,"', `"${'\\"['.repeat(PIECE / 2)}"`),
      listOf('[', tie('json'), ']'),
      listOf(
        '{',
        fc.tuple(padded(key), tie('json')).map((pair) => pair.join(':')),
        '}',
      ),
    ),
  ),
}));

/** The value with its keys in order and its prototypes, or the error's message. */
function outcome(parse) {
  const described = (value) =>
    typeof value === 'object' && value
      ? [Object.getPrototypeOf(value), Object.entries(value).map(([name, each]) => [name, described(each)])]
      : value;
  try {
    return described(parse());
  } catch (error) {
    return `refused: ${error.message}`;
  }
}

function expectSame(text) {
  expect(outcome(() => atOnce(parsing(text)))).toEqual(outcome(() => JSON.parse(text)));
}

test('gives what JSON.parse gives', () => {
  fc.assert(fc.property(json, expectSame), { numRuns: 300 });
});

test('accepts and refuses what JSON.parse does when one sign is changed', () => {
  const change = fc.tuple(json, fc.nat(), pick('', ',', ',,', ':', '"', '[', ']', '{', '}', '1', '-', '[]', '\\'));
  const isSame = ([text, place, sign]) => {
    const signs = [...text.matchAll(/[[\]{},:"]/g)];
    const index = signs[place % signs.length]?.index ?? 0;
    for (const removed of [0, 1]) expectSame(text.slice(0, index) + sign + text.slice(index + removed));
  };
  fc.assert(fc.property(change, isSame), { numRuns: 500 });
});

test.each(['[L,]', '[,L]', '[1L]', '[L1]', '[LL]', '{L:1}', '{"a"L}', '[L}', '[L', 'L]', 'LL', '-L', '[L,,L]', '"a"L'])(
  'refuses %s, where L is a long array',
  (shape) => {
    const text = shape.replaceAll('L', `[${GAP}]`);
    expect(() => atOnce(parsing(text))).toThrow(SyntaxError);
    expectSame(text);
  },
);

test('gives JSON.parse only short texts, however the members are nested', () => {
  const wide = Object.fromEntries(Array.from({ length: 50_000 }, (_, n) => [`key ${n}`, { n }]));
  const value = { entries: ['C:\\', '"]', { meta: [[Array(200_000).fill({})], wide], at: new Date(0) }] };
  const stored = encode(value, 'value');
  const parse = vi.spyOn(JSON, 'parse');
  const decoded = atOnce(decoding(stored));
  const longest = Math.max(...parse.mock.calls.map(([text]) => text.length));
  parse.mockRestore();
  expect(longest).toBeLessThan(2 * PIECE);
  expect(encode(decoded, 'value') === stored).toBe(true);
});

test('counts nesting through the whole text, and not in strings', () => {
  const nested = (depth) => `${`[${' '.repeat(4000)}`.repeat(depth)}"[[["${']'.repeat(depth)}`;
  expect(atOnce(parsing(nested(50), 50)).flat(50)).toEqual(['[[[']);
  expect(() => atOnce(parsing(nested(51), 50))).toThrow(TooDeep);
});
