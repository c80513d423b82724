import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseCsvRows } from '../src/sources/formats/csv-rows.ts';

export const FILING_QUESTIONS = {
  revenue: 'What was total revenue in the latest fiscal year?',
  netIncome: 'What was net income in the latest fiscal year?',
  dilutedEps: 'What was diluted earnings per share in the latest fiscal year?',
};
export const POPULATION_QUESTION = 'What is the total population?';

export type Metric = keyof typeof FILING_QUESTIONS;
export const METRICS = Object.keys(FILING_QUESTIONS) as Metric[];

/** `printed` is the figure's digits as the filing shows them. */
type FilingTruth = { file: string; fiscalYearEnd: string } & Record<Metric, { value: number; printed: string }>;
type CountryTruth = { population: number; year: number };

/** A document, what it is about, and the right answers. */
type Known<Truth> = Truth & { item: string; path: string };

export async function filingsIn(dataDir: string): Promise<Known<FilingTruth>[]> {
  const truths: Record<string, FilingTruth> = JSON.parse(await readFile(join(dataDir, 'filings-truth.json'), 'utf8'));
  return Object.entries(truths).map(([item, truth]) => ({
    ...truth,
    item,
    path: join(dataDir, 'filings', truth.file),
  }));
}

export async function countriesIn(dataDir: string): Promise<Known<CountryTruth>[]> {
  const truths: Record<string, CountryTruth> = JSON.parse(await readFile(join(dataDir, 'factbook-truth.json'), 'utf8'));
  const [header, ...rows] = parseCsvRows(await readFile(join(dataDir, 'countries.csv'), 'utf8'));
  return rows.map(({ cells }) => {
    const [item = '', file = ''] = ['country', 'file'].map((column) => cells[header?.cells.indexOf(column) ?? -1]);
    const truth = truths[item];
    if (!truth) throw new Error(`factbook-truth.json has no entry for "${item}".`);
    return { ...truth, item, path: join(dataDir, 'factbook', file) };
  });
}

export type Pick = <T>(choices: T[]) => T;

export function seeded(seed: number): Pick {
  let state = seed;
  return (choices) => {
    state = (state * 48271) % 2147483647;
    const choice = choices[state % choices.length];
    if (choice === undefined) throw new Error('There is nothing to choose from.');
    return choice;
  };
}
