import { run } from '../../src/index.ts';
import { write } from '../support/folder.ts';
import { createTypedModel, findings, idOf, pointing, prose } from '../support/typed.ts';

// Annual reports of fictional companies, and a scripted analyst who reads them and makes two mistakes.

/** The sector, then revenue in 2026 and 2025 and net income in thousands, the staff, the auditor and the currency. */
export const COMPANIES = {
  Northbeam: ['Infrastructure', 1_284_300, 1_102_750, 188_420, 5210, 'Hale & Morrow LLP'],
  Corveil: ['Infrastructure', 842_100, 796_400, 61_930, 3480, 'Ashgrove Audit'],
  Palisade: ['Infrastructure', 412_500, 380_000, -23_810, 1925, 'Hale & Morrow LLP'],
  Halden: ['Infrastructure', 655_900, 702_300, 48_115, 2740, 'Brandt Revision', 'euros'],
  Tessera: ['Applications', 98_200, 71_650, -5310, 612, 'Ashgrove Audit'],
  Marlowe: ['Applications', 2_310_800, 2_054_100, 402_660, 8930, 'Pembury Kane'],
  Aventine: ['Applications', 267_400, 231_900, 19_870, 1140],
  Quillon: ['Applications', 176_050, 149_300, 8240, 785, 'Pembury Kane'],
};

export const QUESTIONS = {
  revenue: { ask: 'What was total revenue in 2026?', type: 'money', label: 'Revenue' },
  income: { ask: 'What was net income in 2026?', type: 'money', label: 'Net income' },
  margin: { formula: 'income / revenue * 100', type: 'percent', label: 'Net margin' },
  growth: { ask: 'How much did revenue grow?', type: 'percent', label: 'Growth' },
  staff: { ask: 'How many people does it employ?', type: 'number', label: 'Employees' },
  auditor: { ask: 'Who is its auditor?', type: 'text', label: 'Auditor' },
};

const print = (n) => (n < 0 ? `(${print(-n)})` : Math.round(n).toLocaleString('en-US'));

export function writeReport(
  name,
  [, revenue, before, income, staff, auditor, currency = 'US dollars'] = COMPANIES[name],
) {
  const earlier = Math.round(income * 0.83);
  const years = [
    [revenue, income],
    [before, earlier],
    [before * 0.88, earlier * 0.7],
  ];
  const row = (label, pick, tag = '') =>
    `<tr ${tag}><td>${label}${years.map((year) => `<td>${print(pick(...year))}`).join('')}`;
  return `<!doctype html><meta charset="utf-8"><title>${name} annual report 2026</title>
<style>body { margin: 0; font: 11.5pt/1.5 serif } h1, h2, h3 { font-family: sans-serif; color: #1d3557 } h2 { break-before: page }
table { width: 100%; border-collapse: collapse } td, th { padding: 4pt 0; text-align: right } td:first-child { text-align: left }
th { border-bottom: 1px solid } .total { font-weight: bold; border-top: 1px solid #999 }</style>
<h1>${name} annual report 2026</h1>
<h3>To our shareholders</h3>
<p>This was a year in which customers asked more of us and had less time to wait for it. We shortened our release cycle, opened a second
support centre, and retired two products that no longer earned their place. None of these choices was easy, and all of them were overdue.</p>
<p>Demand was uneven. Larger customers renewed early and widened their contracts, while smaller ones delayed decisions until the autumn.
We held our prices, and accepted that some business would go elsewhere as a result. The board believes that this was right.</p>
<h3>Our people</h3>
<p>Hiring slowed in the first half and recovered in the second. At the end of the year ${name} employed ${print(staff)} people, most of
them in engineering and customer service. None is covered by a collective agreement, and we consider our relations with them to be good.</p>
<h2>Consolidated statement of income</h2>
<p>(in thousands of ${currency})</p>
<table><tr><th><th>2026<th>2025<th>2024
${row('Subscriptions', (r) => r * 0.8)}${row('Services', (r) => r * 0.2)}${row('Total revenue', (r) => r, 'class=total')}
${row('Cost of revenue', (r) => r * 0.31)}${row('Research and development', (r) => r * 0.19)}
${row('Sales and administration', (r, n) => r * 0.5 - n * 1.25)}${row('Operating income', (_, n) => n * 1.25, 'class=total')}
${row('Income taxes', (_, n) => n * 0.25)}${row('Net income', (_, n) => n, 'class=total')}</table>
<p>The notes that follow are part of these statements. Subscriptions are recognised evenly over the term of each contract, and services
as they are performed.${auditor ? ` The statements were audited by ${auditor.replace('&', '&amp;')}, whose opinion is unqualified.` : ''}</p>`;
}

/** Writes a report for each company. Those named in `asPdf` are printed by the browser. */
export async function writeReports(dir, { browser, asPdf = [] } = {}) {
  write(
    dir,
    Object.fromEntries(
      Object.keys(COMPANIES)
        .filter((name) => !asPdf.includes(name))
        .map((name) => [`${name}.html`, writeReport(name)]),
    ),
  );
  for (const name of asPdf) {
    const page = await browser.newPage();
    await page.setContent(writeReport(name));
    await page.pdf({
      path: `${dir}/${name}.pdf`,
      margin: { top: '2cm', right: '2.2cm', bottom: '2cm', left: '2.2cm' },
    });
    await page.close();
  }
  return dir;
}

/** It takes Corveil's net income from the wrong year, and Tessera's revenue from the wrong row. */
export function analyst({
  brief: {
    scope: [name],
  },
}) {
  const [, , , , staff, auditor] = COMPANIES[name];
  const revenueIn = (year) => ({ name: `revenue${year}`, row: 'Total revenue', column: `${year}` });
  const claims = [
    pointing('revenue', name === 'Tessera' ? 'Cost of revenue' : 'Total revenue'),
    pointing('income', 'Net income', name === 'Corveil' ? '2025' : '2026'),
    {
      question: 'growth',
      statement: 'Revenue changed from the year before.',
      formula: '(revenue2026 - revenue2025) / revenue2025',
      inputs: [2026, 2025].map(revenueIn),
    },
    {
      question: 'staff',
      statement: `It employed ${print(staff)} people.`,
      quote: `At the end of the year ${name} employed ${print(staff)} people`,
    },
    ...(auditor
      ? [
          {
            question: 'auditor',
            statement: `Its auditor is ${auditor}.`,
            value: auditor,
            quote: `The statements were audited by ${auditor}`,
          },
        ]
      : []),
  ];
  return findings(claims, auditor ? [] : ['auditor: the report does not name its auditor']);
}

export function editor(call) {
  const [marlowe, northbeam] = ['Marlowe', 'Northbeam'].map((item) => idOf(call, item, 'revenue'));
  return prose(
    `Marlowe is the largest, with revenue of {${marlowe}}.`,
    `That is {${marlowe} - ${northbeam}} more than Northbeam, whose net margin is {${idOf(call, 'Northbeam', 'margin')}}.`,
  );
}

export function createAnalystModel(worker = analyst) {
  const supervisor = () => ({ returns: { keep: [], summary: [], unresolved: [] } });
  return createTypedModel({
    worker: (call) => (call.schema.properties.keep ? supervisor : worker)(call),
    root: editor,
  });
}

export function runReports(baseDir, options, worker = analyst) {
  const sectors = [...new Set(Object.values(COMPANIES).map(([sector]) => sector))];
  const scope = Object.fromEntries(
    sectors.map((sector) => [sector, Object.keys(COMPANIES).filter((name) => COMPANIES[name][0] === sector)]),
  );
  const job = {
    name: 'annual-reports',
    task: 'Compare the companies.',
    scope,
    questions: QUESTIONS,
    sources: ['{item}.*'],
  };
  return run({ ...job, baseDir, model: createAnalystModel(worker) }, options);
}
