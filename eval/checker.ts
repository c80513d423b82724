import type { Assertion } from '../src/boundary/claim.ts';
import { checkClaim } from '../src/claims/check-claim.ts';
import type { ClaimContext } from '../src/claims/context.ts';
import { readSource } from '../src/sources/read.ts';
import {
  countriesIn,
  FILING_QUESTIONS,
  filingsIn,
  METRICS,
  type Metric,
  type Pick,
  POPULATION_QUESTION,
  seeded,
} from './data.ts';

const KINDS = ['right', 'digits', 'scale', 'sign', 'year'] as const;
type Kind = (typeof KINDS)[number];

export interface Tally {
  statements: number;
  accepted: number;
}

/** `changed` sums digits, scale and sign. */
export type CheckerFigures = Record<'filings' | 'countries', Record<Kind | 'changed', Tally>>;

/** One known figure, and a passage that prints it. */
interface Fact {
  where: ClaimContext;
  names: string[];
  amount: number;
  money: boolean;
  year: number;
  asOf: string;
}

/** An amount in words: 130.5 and " billion". */
interface Written {
  digits: string;
  scale: number;
  word: string;
}

export type OnMistake = (mistake: { kind: Kind; assertion: Assertion; where: ClaimContext; reason?: string }) => void;

/** What a statement may call each figure, and the labels of the rows that print it. */
const WORDING: Record<Metric, { names: string[]; label: RegExp }> = {
  revenue: {
    names: ['revenue', 'total revenue', 'total revenues', 'net sales'],
    label:
      /^(?:(?:total|consolidated|net|operating) )*(?:revenues?|sales)(?:, net| to .*| and .*)?$|^(?:total|consolidated)$/i,
  },
  netIncome: {
    names: ['net income', 'net earnings', 'net profit'],
    label: /^(?:consolidated )?net(?:[ /]+\(?(?:income|earnings|loss)\)?)+(?: attributable to .*)?$/i,
  },
  dilutedEps: {
    names: ['diluted EPS', 'diluted earnings per share', 'net income per diluted share'],
    label: /dilut/i,
  },
};

const SCALE_WORDS: [number, string[]][] = [
  [1, ['']],
  [1e3, [' thousand', 'K']],
  [1e6, [' million', 'M', ' mn']],
  [1e9, [' billion', 'B', 'bn']],
  [1e12, [' trillion']],
];

/** How many generated statements the checker accepts, right and changed. The same data gives the same figures. */
export async function measureChecker(dataDir: string, onMistake?: OnMistake): Promise<CheckerFigures> {
  return {
    filings: tally(await filingFacts(dataDir), 40, onMistake),
    countries: tally(await countryFacts(dataDir), 20, onMistake),
  };
}

function tally(facts: Fact[], rounds: number, onMistake?: OnMistake): CheckerFigures['filings'] {
  const pick = seeded(1);
  const count = (kind: Kind): Tally => {
    let accepted = 0;
    for (const fact of facts) {
      for (let round = 0; round < rounds; round++) {
        const assertion = generate(fact, kind, pick);
        // Half are checked as `verify` would, with no question to help.
        const where = pick([fact.where, { ...fact.where, question: undefined }]);
        const { verdict, faults } = checkClaim(assertion, where);
        if (verdict === 'found') accepted++;
        if ((verdict === 'found') !== (kind === 'right'))
          onMistake?.({ kind, assertion, where, reason: faults[0]?.reason });
      }
    }
    return { statements: facts.length * rounds, accepted };
  };
  const [digits, scale, sign] = [count('digits'), count('scale'), count('sign')];
  const changed = {
    statements: digits.statements + scale.statements + sign.statements,
    accepted: digits.accepted + scale.accepted + sign.accepted,
  };
  return { right: count('right'), changed, digits, scale, sign, year: count('year') };
}

function generate(fact: Fact, kind: Kind, pick: Pick): Assertion {
  const negative = fact.amount < 0 !== (kind === 'sign');
  let written = write(Math.abs(fact.amount), pick);
  if (kind === 'digits') written = changeDigit(written, Math.abs(fact.amount), pick);
  if (kind === 'scale') {
    const [scale, words] = pick(SCALE_WORDS.filter(([other]) => other !== written.scale));
    written = { ...written, scale, word: pick(words) };
  }
  const size = `${written.digits}${written.word}`;
  const plain = fact.money ? pick([`$${size}`, `$${size}`, `US$${size}`, `USD ${size}`, `${size} dollars`]) : size;
  const amount = negative ? pick([`-${plain}`, `negative ${plain}`, `a loss of ${plain}`]) : plain;
  const year = kind === 'year' ? fact.year - pick([1, 2]) : fact.year;
  const period = fact.money ? pick([`fiscal ${year}`, `FY${year}`, `fiscal year ${year}`, `${year}`]) : `${year}`;
  const [item, name] = [fact.where.item, pick(fact.names)];
  const dated = [
    `${item}'s ${name} was ${amount} in ${period}.`,
    `In ${period}, ${item} reported ${name} of ${amount}.`,
    `${item} ${period} ${name}: ${amount}`,
    `For ${period}, ${name} at ${item} came to ${amount}.`,
    `According to ${fact.money ? 'its 10-K' : 'the profile'}, ${item} had ${name} of ${amount} (${period}).`,
  ];
  const statement = pick(kind === 'year' ? dated : [...dated, `The ${name} of ${item} is ${amount}.`]);

  const signed = (negative ? -1 : 1) * Number(written.digits.replaceAll(',', ''));
  const unit = fact.money ? 'USD' : 'people';
  const value = pick<Partial<Assertion>>([
    {},
    { value: Number((signed * written.scale).toPrecision(15)), unit },
    { value: signed, unit: written.word.length > 3 ? `${unit}${written.word}s` : `${written.word} ${unit}`.trim() },
    { value: negative ? `-${plain}` : plain },
  ]);
  const asOf = kind === 'year' ? null : pick([null, fact.asOf, String(fact.year)]);
  return { statement, ...value, asOf };
}

/** In full, or rounded to between three and five digits, at any scale that leaves a whole part. */
function write(amount: number, pick: Pick): Written {
  const [scale, words] = pick(SCALE_WORDS.filter(([size]) => size <= amount || size === 1));
  const scaled = amount / scale;
  const rounds = scale > 1 && scaled < 1000;
  const digits = scaled.toLocaleString('en-US', {
    useGrouping: scaled < 10_000 || pick([true, true, true, false]),
    ...(rounds ? { maximumSignificantDigits: pick([3, 4, 5]) } : { maximumFractionDigits: 9 }),
  });
  return { digits, scale, word: pick(words) };
}

/** Changes any one digit, until the result is no longer the amount rounded at its last digit. */
function changeDigit(written: Written, amount: number, pick: Pick): Written {
  const places = [...written.digits.matchAll(/\d/g)].map(({ index }) => index);
  const at = pick(places);
  const digit = pick([...'0123456789'].filter((other) => other !== written.digits[at] && (at > 0 || other !== '0')));
  const digits = written.digits.slice(0, at) + digit + written.digits.slice(at + 1);
  const step = 10 ** -(digits.split('.')[1]?.length ?? 0);
  const stillRight = Math.abs(Number(digits.replaceAll(',', '')) - amount / written.scale) <= step * 0.500001;
  return stillRight ? changeDigit(written, amount, pick) : { ...written, digits };
}

/** Every table in a filing that prints a known figure in a row of its name. */
async function filingFacts(dataDir: string): Promise<Fact[]> {
  const facts: Fact[] = [];
  const digitsOf = (text: string): string => text.replace(/[-−$()\s]/g, '');
  for (const filing of await filingsIn(dataDir)) {
    const { item, path, fiscalYearEnd: asOf } = filing;
    const source = await readSource({ path }, { baseDir: '.' });
    for (const metric of METRICS) {
      const { names, label } = WORDING[metric];
      const { value, printed } = filing[metric];
      const prints = (line: string): boolean => {
        const [first = '', ...cells] = line.split(' | ');
        return label.test(first.trim()) && cells.some((cell) => digitsOf(cell) === digitsOf(printed));
      };
      const passages = source.passages.filter(({ text }) => text.split('\n').some(prints));
      if (passages.length === 0) throw new Error(`No table of ${path} prints ${printed} in a row for ${metric}.`);
      for (const passage of passages) {
        const where = { cited: [{ passage, source }], item, question: { ask: FILING_QUESTIONS[metric] } };
        facts.push({ where, names, amount: value, money: true, year: Number(asOf.slice(0, 4)), asOf });
      }
    }
  }
  return facts;
}

async function countryFacts(dataDir: string): Promise<Fact[]> {
  const facts: Fact[] = [];
  for (const { item, path, population: amount, year } of await countriesIn(dataDir)) {
    const source = await readSource({ path }, { baseDir: '.' });
    const passage = source.passages.find(({ text }) => text.includes(amount.toLocaleString('en-US')));
    if (!passage) throw new Error(`No passage of ${path} prints the population of ${item}.`);
    const where = { cited: [{ passage, source }], item, question: { ask: POPULATION_QUESTION } };
    facts.push({ where, names: ['population', 'total population'], amount, money: false, year, asOf: String(year) });
  }
  return facts;
}
