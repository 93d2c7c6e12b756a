import { describe, expect, test } from 'vitest';
import { atOnce } from '../../../src/base/pace.js';
import { blockOf, corpusOf } from '../../../src/features/search/corpus.js';
import { periodsIn } from '../../../src/features/search/dates.js';
import { excerptOf } from '../../../src/features/search/excerpt.js';
import { questionOf, termsToRead } from '../../../src/features/search/question.js';
import { rank } from '../../../src/features/search/rank.js';
import { fakeClock } from '../../support/keep.js';
import { stores } from '../../support/stores.js';
import { said } from './support.js';

/** The texts that a query finds, best first, each in a session of its own. */
function found(query, ...texts) {
  const question = questionOf(query, 0);
  const threads = texts.map((text, session) => ({
    session,
    blocks: [blockOf([{ seq: 1, at: 0, author: '', byUser: true, text }])],
  }));
  return rank(corpusOf(threads, question.terms, question.variants), question, 10).map(({ session }) => texts[session]);
}

test.each([
  ['Wohnung', 'Wir haben uns drei Wohnungen angesehen.'],
  ['Häuser', 'Das Haus ist zu teuer.'],
  ['reserva', 'Reservé'],
  ['canciones', 'Me gusta la canción que cantaste'],
  ['chevaux', "Nous avons vendu le cheval de l'écurie"],
  ['écuries', "Nous avons vendu le cheval de l'écurie"],
  ['prenotazioni', 'Ho fatto la prenotazione per due'],
  ['viagens', 'A viagem foi com os meus pais'],
  ['fietsen', 'Mijn fiets is gestolen'],
  ['lägenhet', 'Jag har sett lägenheten och den är fin'],
  ['kitap', 'Kitapları aldım'],
  ['membeli', 'Saya mau beli tiket yang murah'],
  ['собака', 'Я купил собаку'],
  ['квартира', 'Шукаю квартири у Львові'],
  ['سيارة', 'اشتريت السيارة'],
  ['السيارات', 'عندي سيارة'],
  ['الفندق', 'حجزت فُنْدُق'],
  ['كتاب', 'القلم والكتاب'],
  ['σπίτια', 'Το σπίτι μου'],
  ['किताबें', 'मुझे किताब पसंद है'],
  ['Wohnung', `${'The build is slow and the tests are red. '.repeat(20)}Ich suche nach Wohnungen in der Stadt.`],
])('%s finds another form of the word', (query, text) => {
  expect(found(query, text, 'Something else entirely')).toEqual([text]);
});

test.each([
  ['فندق', 'فُنْدُق'],
  ['احمد', 'أحمـــد'],
  ['کتاب', 'كتاب'],
  ['2024', '٢٠٢٤'],
  ['שלום', 'שָׁלוֹם'],
  ['tromso', 'Tromsø'],
  ['lodz', 'Łódź'],
  ['da nang', 'Đà Nẵng'],
  ['istanbul', 'İSTANBUL'],
  ['diyarbakir', 'Diyarbakır'],
  ['aero oeuvre', 'Ærø œuvre'],
  ['елка', 'Ёлка'],
  ['Bahnhof', 'Bahn\u00adhof'],
])('%s and %s find each other', (plain, marked) => {
  expect([found(plain, marked), found(marked, plain)]).toEqual([[marked], [plain]]);
});

test.each([
  ['die Wohnung', 'Die Katze schläft'],
  ['¿Dónde está la reserva del hotel?', 'La casa del vecino está lejos'],
  ['где моя собака', 'Где он был'],
  ['في الفندق', 'في البيت'],
])('the stop words of %j find nothing', (query, text) => {
  expect(found(query, text)).toEqual([]);
});

test('English words are not taken for those of another language', () => {
  for (const word of ['son', 'war', 'Dan', 'MIT']) expect(found(`${word} birthday`, `About ${word}`)).toHaveLength(1);
  expect(found('cater', 'I have a cat and a dog')).toEqual([]);
  expect(found('die', 'Die Katze schläft')).toHaveLength(1);
});

test('the form that was asked for comes first', () => {
  const texts = ['Die Wohnungen sind teuer', 'Die Wohnung ist teuer'];
  expect([found('Wohnungen', ...texts), found('Wohnung', ...texts)]).toEqual([texts, texts.toReversed()]);
});

test('an excerpt shows the other form', () => {
  const filler = 'Es ist heute nicht viel passiert. '.repeat(100);
  const text = `${filler}Wir haben die Wohnungen gesehen. ${filler}`;
  expect(atOnce(excerptOf(text, termsToRead(questionOf('Wohnung', 0))))).toContain('Wohnungen');
});

test.each([
  ['Asia/Tokyo', 'yesterday', '2024-03-10T15:00Z', '2024-03-11T15:00Z'],
  ['Asia/Kolkata', 'on 2024-01-05', '2024-01-04T18:30Z', '2024-01-05T18:30Z'],
  ['America/New_York', 'yesterday', '2024-03-10T05:00Z', '2024-03-11T04:00Z'],
])('in %s, %s has its own midnights', (zone, query, start, end) => {
  const periods = periodsIn(query, Date.parse('2024-03-11T20:00Z'), zone);
  expect(periods).toEqual([{ start: Date.parse(start), end: Date.parse(end) }]);
});

describe.each(stores)('on $name', ({ open }) => {
  const texts = (hits) => hits.map(({ text }) => text).sort();

  test('stems are found in the log and in the index, and a memory by its key', async () => {
    const keep = await open();
    const user = keep.user('ann');
    await (await user.session('a')).append([said('Wir haben uns drei Wohnungen angesehen.')]);
    await user.remember('allergic to peanuts', { key: 'allergy' });
    expect(await user.search('Wohnung')).toHaveLength(1);
    await keep.drain();
    expect(await user.search('Wohnung')).toHaveLength(1);
    expect(texts(await user.search('my allergies'))).toEqual(['allergic to peanuts']);
  });

  test('since, until and timeZone choose by time', async () => {
    const clock = fakeClock(Date.parse('2024-03-10T10:00Z'));
    const user = (await open({ clock: clock.now })).user('ann');
    const times = [];
    for (const text of ['kettle one', 'kettle two', 'kettle three']) {
      times.push(clock.now());
      await (await user.session(text)).append([said(text)]);
      await user.remember(`${text} noted`);
      clock.advance(11 * 3_600_000);
    }
    const between = await user.search('kettle', { since: times[1], until: times[2], limit: 2 });
    expect(texts(between)).toEqual(['kettle two', 'kettle two noted']);
    const yesterday = async (timeZone) =>
      texts(await user.search('yesterday', { timeZone })).filter((_, i) => i % 2 === 0);
    expect(await yesterday(undefined)).toEqual(['kettle one', 'kettle two']);
    expect(await yesterday('Asia/Tokyo')).toEqual(['kettle three', 'kettle two']);
    await expect(user.search('kettle', { timeZone: 'Mars/Olympus' })).rejects.toThrow(/timeZone.*IANA/);
  });
});
