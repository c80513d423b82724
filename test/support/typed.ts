import { exportRun, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { seenBy } from './diligent.ts';
import { folder } from './folder.ts';
import { isolated } from './jobs.ts';

export const ACCOUNTS = { Acme: [412_500, 380_000, 41_250], Brix: [98_200, 120_400, -5_310] };

function writeAccounts(item, [revenue, before, income]) {
  const print = (amount) => (amount < 0 ? `(${(-amount).toLocaleString('en-US')})` : amount.toLocaleString('en-US'));
  return `# ${item}

(in thousands of US dollars)

| | 2026 | 2025 |
|---|---|---|
| Revenue | $${print(revenue)} | $${print(before)} |
| Cost of revenue | 61,020 | 58,440 |
| Net income (loss) | ${print(income)} | 2,115 |
| Cloud | 30,100 | 25,900 |
| Devices | 12,700 | 11,300 |

The agreement was signed on 3 March 2024. It renews by itself each year, unless notice is given. It is governed by the law of England.
`;
}

export const QUESTIONS = {
  revenue: { ask: 'What was revenue in the latest year?', type: 'money', label: 'Revenue' },
  income: { ask: 'What was net income?', type: 'money', label: 'Net income' },
  margin: { formula: 'income / revenue * 100', type: 'percent', label: 'Net margin' },
};

/** Two companies with a small table each. */
export function typedJob(more = {}) {
  const files = Object.entries(ACCOUNTS).map(([item, figures]) => [`${item}.md`, writeAccounts(item, figures)]);
  const baseDir = folder(Object.fromEntries(files));
  const scope = Object.keys(ACCOUNTS);
  return {
    name: 'typed',
    task: 'Compare them.',
    scope,
    questions: QUESTIONS,
    sources: ['{item}.md'],
    baseDir,
    ...more,
  };
}

/** A claim that points to a cell and leaves the figure to code. */
export function pointing(question, row, column = '2026', more = {}) {
  return { question, statement: `${row} is as printed.`, row, column, ...more };
}

export const RIGHT = [pointing('revenue', 'Revenue'), pointing('income', 'Net income (loss)')];

export function findings(claims, unresolved = [], summary = 'Read.') {
  return { returns: { claims, unresolved, summary } };
}

export function prose(...texts) {
  return { returns: { paragraphs: [texts.map((text) => (text.text ? text : { cites: [], text }))], unresolved: [] } };
}

/** A new claim in the answer to a follow-up question. */
export const CLOUD = { key: 'n1', item: 'Acme', type: 'money', ...pointing('What did Cloud earn in 2026?', 'Cloud') };

export function answering(claims, ...texts) {
  return { returns: { claims, ...prose(...texts).returns } };
}

/** Looks a claim's id up in the root's table. */
export function idOf(call, item, question) {
  return new RegExp(`^${item} \\| ${question} \\| .* \\| (c\\w+)$`, 'm').exec(seenBy(call))?.[1];
}

/** The claims that the reviewer was asked about. */
export function casesOf(call) {
  return /<result>\n([\s\S]*)\n<\/result>/.exec(seenBy(call))[1].split('\n').map(JSON.parse);
}

export function opinions(judge) {
  return (call) => ({
    returns: {
      reviews: casesOf(call).map((one) => ({ claim: one.claim, reason: 'It reads so.', judgement: judge(one) })),
    },
  });
}

export function createTypedModel({ worker = () => findings(RIGHT), root = () => prose('Done.'), reviewer } = {}) {
  return scriptedModel((call) => {
    const { boundaryId } = call.brief;
    return (boundaryId.endsWith(':review') ? reviewer : boundaryId === 'root' ? root : worker)(call);
  });
}

export async function runTyped(job, roles = {}, more = {}) {
  const [model, options] = [createTypedModel(roles), isolated(more)];
  const result = await run({ ...job, model }, options);
  return {
    model,
    options,
    result,
    cell: (item, question) => result.cells.find((one) => one.item === item && one.question === question),
    callsOf: (id) => model.calls.filter(({ brief }) => brief.boundaryId === id),
    exported: (format) => exportRun(result.runId, { ...options, format }),
  };
}
