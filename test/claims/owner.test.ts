import { describe, expect, test } from 'vitest';
import { checkSentence } from '../../src/claims/check-sentence.ts';
import { restorePassage } from '../../src/sources/format-1.ts';
import { checkAgainst } from '../support/check-claim.ts';

const items = ['Acme', 'Brix', 'Corveil', 'Guinea', 'Papua New Guinea', 'Target'];
const REVENUE = { statement: 'Revenue was $101.5 million.', value: '$101.5 million' };

function asBrix(text, assertion = REVENUE, { name = 'market.md', ...where } = {}) {
  const passage = restorePassage({ id: 'p00000001', text });
  const source = { name, hash: '', passages: [passage] };
  return checkAgainst(assertion, { passage, source, item: 'Brix', items, question: 'What was revenue?', ...where });
}

describe('in a source about several items', () => {
  test.each([
    'Acme reported revenue of $101.5 million.',
    'Brix had a hard year. In 2026, ACME reported revenue of $101.5 million.',
    "Acme's revenue was $101.5 million, while Brix made $88.2 million.",
    'Brix made $88.2 million and Acme made $101.5 million.',
    'Brix made $88.2 million, compared with $101.5 million for Acme.',
    "Brix is still short of Acme's $101.5 million.",
    'Brix ($88.2 million) trails Acme ($101.5 million).',
    'Acme makes anvils. It reported revenue of $101.5 million.',
    'Acme\nRevenue was $101.5 million.\nBrix\nRevenue was $88.2 million.',
    'Company | Revenue\nAcme | $101.5 million\nBrix | $88.2 million',
    'Rank | Company | Revenue\n#1 | Acme | $101.5 million',
    '(in millions) | Acme | Brix\nRevenue | $101.5 | $88.2',
    'Acme > revenue: $101.5 million',
  ])("another item's figure is refused: %s", (text) => {
    expect(asBrix(text).reason).toContain('is given for Acme in the source, not for Brix');
  });

  test.each([
    'Brix reported revenue of $101.5 million, ahead of Acme.',
    'Unlike Acme, Brix reported revenue of $101.5 million.',
    'Brix overtook Acme with revenue of $101.5 million.',
    'Brix, a rival of Acme, reported revenue of $101.5 million.',
    "Brix, Acme's parent, reported revenue of $101.5 million.",
    "Brix passed Acme's revenue with $101.5 million.",
    'Acme was overtaken by Brix, which made $101.5 million.',
    'Acme made $88.2 million, and its closest rival $101.5 million.',
    'Acme made less than the $101.5 million of Brix.',
    'Brix and Acme made $101.5 million and $88.2 million, respectively.',
    'Revenue was $88.2 million for Acme and $101.5 million for Brix.',
    'Acme made $101.5 million. Brix made $101.5 million too.',
    'Brix competes with Acme. Revenue was $101.5 million.',
    'Acme is a rival. Our revenue was $101.5 million.',
    'Brix beat its plan, and target revenue was $101.5 million.',
    'Acme\nRevenue was $88.2 million.\nBrix\nRevenue was $101.5 million.',
    'Revenue was $101.5 million.',
  ])('its own figure, or one that may be, passes: %s', (text) => {
    expect(asBrix(text)).toMatchObject({ supported: true });
  });

  test('a claim may compare its item with another, and not swap their figures', () => {
    const text = 'Acme made $101.5 million. Brix made $88.2 million.';
    const claim = (statement) => asBrix(text, { statement, value: '$88.2 million' }).supported;
    expect(claim("Brix made $88.2 million, less than Acme's $101.5 million.")).toBe(true);
    expect(claim("Brix made $88.2 million, less than the leader's $101.5 million.")).toBe(true);
    expect(claim('Brix made $101.5 million, and Acme $88.2 million.')).toBe(false);
  });

  test('a question may ask about another item', () => {
    const question = 'What was the revenue of its largest rival?';
    expect(asBrix('Acme reported revenue of $101.5 million.', REVENUE, { question }).supported).toBe(true);
  });

  test("a source's name says whose its figures are", () => {
    expect(asBrix('Revenue was $101.5 million.', REVENUE, { name: 'docs/acme-2026.md' }).supported).toBe(false);
    expect(asBrix('Acme brought revenue of $101.5 million.', REVENUE, { name: 'brix.md' }).supported).toBe(true);
  });

  test.each([
    ['Company name: Acme\nBrix is a rival.\nRevenue was $101.5 million.', false],
    ['Acme makes anvils. Acme sells them. Revenue was $101.5 million.', false],
    ['Company name: Acme\nSales to Brix brought revenue of $101.5 million.', true],
    ['Company name: Acme\nBrix is a rival. Its revenue was $101.5 million.', true],
    ['Company name: Brix\nAcme is one rival, and Acme is old. Revenue was $101.5 million.', true],
    ['Acme and Corveil make anvils, and Acme sells them. Revenue was $101.5 million.', true],
  ])('so does what it is plainly about, unless the sentence names the item: %s', (text, supported) => {
    expect(asBrix(text).supported).toBe(supported);
  });

  test("only a question about rivals excuses another item's document", () => {
    const ask = (question) => asBrix('Revenue was $101.5 million.', REVENUE, { name: 'acme.md', question }).supported;
    expect([ask("What was its rival's revenue?"), ask("What was the supplier's revenue?")]).toEqual([true, false]);
  });

  test('an alias names its item', () => {
    const aliases = [
      ['Acme', ['Anvil Works']],
      ['Brix', ['BRX']],
    ];
    expect(asBrix('Anvil Works reported revenue of $101.5 million.', REVENUE, { aliases }).reason).toContain(
      'for Acme',
    );
    expect(asBrix('Revenue was $101.5 million.', REVENUE, { aliases, name: 'anvil-works.md' }).supported).toBe(false);
    const text = 'BRX reported revenue of $101.5 million.';
    expect(asBrix(text, REVENUE, { aliases, name: 'acme.md' }).supported).toBe(true);
  });

  test('a name inside a longer one is not named', () => {
    const text = 'Papua New Guinea had revenue of $101.5 million.';
    expect(asBrix(text, REVENUE, { item: 'Papua New Guinea' }).supported).toBe(true);
    expect(asBrix(text, REVENUE, { item: 'Guinea' }).supported).toBe(false);
  });

  test("an answer in words cannot be another item's", () => {
    const text = 'Acme is led by Ada Moss. Brix is led by Ben Roe.';
    const led = (value) => asBrix(text, { statement: `It is led by ${value}.`, value }, { question: 'Who leads it?' });
    expect([led('Ada Moss').supported, led('Ben Roe').supported]).toEqual([false, true]);
  });
});

describe("in a parent's prose", () => {
  const cited = [
    { item: 'Acme', statement: 'The plan costs $64.', value: '$64' },
    { item: 'Brix', statement: 'The plan costs $18.', value: '$18' },
  ];
  const check = (text) => checkSentence(text, { cited, names: items, given: [] });

  test.each(['Brix charges $64.', 'Acme charges $18, and Brix $64.', 'Prices run from $18 at Acme to $64 at Brix.'])(
    'a cited figure cannot move to another item: %s',
    (text) => expect(check(text)).toMatch(/is given here for \w+, but the cited claim that has it is about/),
  );

  test.each([
    'Acme charges $64, and Brix $18.',
    'Acme is dearer than Brix at $64.',
    'Brix undercuts the $64 that Acme charges.',
    'Brix is cheapest in a field that goes up to $64.',
    'Brix is far below the top price of $64.',
    'Acme and Brix charge $64 and $18.',
    'Acme charges $46 more than Brix.',
    "At $18, Brix is a bargain beside Acme's $64.",
    'Acme ($64) and Brix ($18) are far apart.',
    'Acme charges $64 to $18 for Brix.',
    'Acme charges $64 and competition starts at $18.',
  ])('a comparison passes: %s', (text) => expect(check(text)).toBeUndefined());
});
