// A run whose table has every kind of cell.
import { run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { pdf } from '../sources/documents.ts';
import { passagesOf, seenBy } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';

const QUESTIONS = {
  revenue: { ask: 'What was revenue in the latest year?', type: 'money' },
  netIncome: { ask: 'What was net income?', type: 'money' },
  margin: { formula: 'netIncome / revenue * 100', type: 'percent', label: 'Net margin' },
  growth: { ask: 'How much did revenue grow?', type: 'percent' },
  expires: { ask: 'When does the main lease expire?', type: 'date', label: 'Lease expires' },
  renews: { ask: 'Does the lease renew by itself?', type: 'boolean' },
  segments: { ask: 'What were the sales of each segment?', type: 'money', many: true },
  risk: { ask: 'What is the main risk?', type: 'text', label: 'Main risk' },
};

const ALDER = pdf([
  [[50, 50, 'Alder Stores annual report 2025']],
  [
    [50, 50, 'Revenue was $412.5 million in 2025, up from $375.0 million in 2024.'],
    [50, 90, 'Net income was $33.0 million in 2025.'],
    [50, 130, 'The main lease expires on March 31, 2029. It renews for a year unless either party objects.'],
    [50, 170, 'Shops had sales of $300.5 million. Online had sales of $112.0 million.'],
  ],
]);

const BIRCH = `# Results
(in thousands of euros)

| | 2025 | 2024 |
| - | - | - |
| Revenue | 1,280,400 | 1,190,000 |
| Net income | (64,020) | 12,300 |

# Property
The main lease expires in June 2031. It does not renew.

# Risks
We buy most of our stock from one supplier, and could not replace it within a season.`;

const CEDAR = `Revenue was $96.0 million in 2025.\n\nNet income was $4.8 million in 2024.\n\nRevenue grew 3.5% in 2025.`;
const DOGWOOD = `Revenue was $58.2 million in 2025.\n\nAs restated, revenue was $61.7 million in 2025.\n\nNet income was $2.9 million in 2025.`;

const quoted = (question, quote, value, more = {}) => ({ question, quote, value, statement: quote, ...more });
const money = (question, quote) => quoted(question, quote, /\$[\d.]+ million/.exec(quote)?.[0]);
const cell = (question, row, value) => ({
  question,
  row,
  column: '2025',
  value,
  unit: 'EUR thousands',
  statement: `${row} was ${value} thousand euros.`,
});

const CLAIMS = {
  Alder: [
    money('revenue', 'Revenue was $412.5 million in 2025'),
    money('netIncome', 'Net income was $33.0 million in 2025'),
    {
      question: 'growth',
      formula: '(now - before) / before * 100',
      inputs: [
        { name: 'now', quote: '$412.5 million' },
        { name: 'before', quote: '$375.0 million' },
      ],
      value: '10%',
      statement: 'Revenue grew 10%.',
    },
    quoted('expires', 'The main lease expires on March 31, 2029', '2029-03-31'),
    quoted('renews', 'It renews for a year unless either party objects', true),
    { ...money('segments', 'Shops had sales of $300.5 million'), name: 'Shops' },
    { ...money('segments', 'Online had sales of $112.0 million'), name: 'Online' },
  ],
  Birch: [
    cell('revenue', 'Revenue', '1,280,400'),
    cell('netIncome', 'Net income', '-64,020'),
    quoted('expires', 'The main lease expires in June 2031', '2031-06'),
    quoted('renews', 'It does not renew', false),
    quoted(
      'risk',
      'We buy most of our stock from one supplier',
      'It depends on one supplier for most of its stock, and could not replace that supplier within a season',
    ),
  ],
  Cedar: [
    money('revenue', 'Revenue was $96.0 million in 2025'),
    money('netIncome', 'Net income was $4.8 million in 2024'),
    quoted('growth', 'Revenue grew 3.5% in 2025', '3.5%'),
  ],
  Dogwood: [
    money('revenue', 'Revenue was $58.2 million in 2025'),
    money('revenue', 'revenue was $61.7 million in 2025'),
    money('netIncome', 'Net income was $2.9 million in 2025'),
  ],
};

/** Returns the given claims, each with the passage that holds its quotation or its row. */
export function answerWith(call, claims) {
  const locate = (words) => passagesOf(call).find(({ text }) => text.includes(words))?.id;
  const located = claims.map(({ inputs, ...claim }) => ({
    ...claim,
    passage: locate(claim.quote ?? claim.row ?? inputs[0].quote),
    ...(inputs && { inputs: inputs.map((input) => ({ ...input, passage: locate(input.quote) })) }),
  }));
  const open = call.schema.properties.claims.items.properties.question.enum.filter(
    (id) => !claims.some(({ question }) => question === id),
  );
  return {
    returns: { claims: located, unresolved: open.map((id) => `${id}: The report does not say.`), summary: 'Read.' },
  };
}

function writeBrief(call) {
  const id = (item, question) =>
    new RegExp(`^(?=.*${item})(?=.*\\b${question}\\b).*?(c[0-9a-f]{10})`, 'm').exec(seenBy(call))?.[1];
  const sentence = (text) => ({ text, cites: text.match(/c[0-9a-f]{10}/g) ?? [] });
  const paragraphs = [
    [
      `Alder had revenue of {${id('Alder', 'revenue')}}, and grew by {${id('Alder', 'growth')}}.`,
      `Alder kept a net margin of {${id('Alder', 'margin')}}.`,
    ],
    [
      `Birch had revenue of {${id('Birch', 'revenue')}}, but a net margin of {${id('Birch', 'margin')}}.`,
      'The others need a closer look.',
    ],
  ];
  return { returns: { paragraphs: paragraphs.map((texts) => texts.map(sentence)), unresolved: [] } };
}

/** Runs the job, and returns the options by which to find its store. */
export async function runRetailers() {
  const files = {
    'Alder.pdf': ALDER,
    'Birch.md': BIRCH,
    'Cedar.txt': CEDAR,
    'Dogwood.txt': DOGWOOD,
    'Elm.rtf': '{\\rtf1 Elm}',
  };
  const model = scriptedModel((call) =>
    call.brief.boundaryId === 'root' ? writeBrief(call) : answerWith(call, CLAIMS[call.brief.scope[0]]),
  );
  const scope = ['Alder', 'Birch', 'Cedar', 'Dogwood', 'Elm'];
  const job = { name: 'retail-review', task: 'Compare them.', scope, questions: QUESTIONS, sources: ['{item}.*'] };
  const options = isolated();
  await run({ ...job, baseDir: folder(files), model }, options);
  return options;
}
