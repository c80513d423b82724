import type { Job } from '../../dist/index.js';
import { calling, type Request, type Turn, textOf } from '../script.ts';
import { computeFoundingYear, listFacts, nameFirm, ROWS } from './reports.ts';

export const QUESTIONS = {
  revenue: { ask: 'What was revenue in 2025?', type: 'money' },
  operatingIncome: { ask: 'What was operating income in 2025?', type: 'money' },
  netIncome: { ask: 'What was net income in 2025?', type: 'money' },
  cash: { ask: 'What were cash and equivalents in 2025?', type: 'money' },
  growth: { ask: 'By what percent did revenue grow from 2024 to 2025?', type: 'percent' },
  employees: { ask: 'How many employees does it have?', type: 'number' },
  retention: { ask: 'What was customer retention?', type: 'percent' },
  founded: { ask: 'When was it founded?', type: 'date' },
  dividend: { ask: 'Does it pay a dividend?', type: 'boolean' },
  listing: { ask: 'Where are its shares listed?', type: 'choice', choices: ['London', 'New York'] },
} satisfies Job['questions'];

export const NEW_QUESTION = { debt: { ask: 'What was total debt in 2025?', type: 'money' } } satisfies Job['questions'];

/** The scripted model of the real job. A worker points to each answer that it is asked for, and a parent keeps a few. */
export function answerAsAnalyst(request: Request): Turn {
  const prompt = textOf(request.messages.find(({ role }) => role === 'user'));
  const schema = JSON.stringify(request.response_format ?? request.tools?.at(-1));
  const asked = /"question":\{[^}]*"enum":(\[.*?\])/.exec(schema)?.[1];
  const reply = (value: object): Turn['reply'] =>
    request.response_format ? { role: 'assistant', content: JSON.stringify(value) } : calling([['finish', value]]);
  if (asked) {
    const firm = Number(/"scope":\["Firm(\d+)"\]/.exec(prompt)?.[1]);
    const claims = (JSON.parse(asked) as string[]).map((question) => pointToAnswer(question, { firm, prompt }));
    return { item: nameFirm(firm), turn: 0, reply: reply({ claims, unresolved: [], summary: 'The report is read.' }) };
  }
  const keep = [...prompt.matchAll(/^\[(c\w+)\] \w+, revenue:/gm)].slice(0, 5).map(([, id]) => id);
  const sentences = keep.map((id) => ({ cites: [id], text: `Revenue was {${id}}.` }));
  const returned = schema.includes('"paragraphs"') ? { paragraphs: [sentences] } : { keep, summary: sentences };
  return { turn: 0, reply: reply({ ...returned, unresolved: [] }) };
}

function pointToAnswer(question: string, { firm, prompt }: { firm: number; prompt: string }): object {
  const findPassage = (words: string): string | undefined =>
    /^\w+/.exec(prompt.split('<passage id="').findLast((passage) => passage.includes(words)) ?? '')?.[0];
  const values: Record<string, unknown> = {
    founded: `${computeFoundingYear(firm)}-03-03`,
    dividend: true,
    listing: 'London',
  };
  const claim = { question, value: values[question] ?? null, unit: null, asOf: null };
  const quote = (listFacts(firm) as Record<string, string>)[question];
  if (quote) return { ...claim, passage: findPassage(quote), quote, statement: quote };

  const passage = findPassage(ROWS.cash);
  const row = (ROWS as Record<string, string>)[question];
  if (row) return { ...claim, passage, row, column: '2025', statement: `${row} is given for 2025.` };
  const inputs = Object.entries({ now: '2025', before: '2024' }).map(([name, column]) => ({
    name,
    passage,
    row: ROWS.revenue,
    column,
  }));
  return { ...claim, passage, formula: '(now - before) / before * 100', inputs, statement: 'Revenue grew in 2025.' };
}
