import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** The rows of a report's table, by the question that asks for each. */
export const ROWS = {
  revenue: 'Revenue',
  operatingIncome: 'Operating income',
  netIncome: 'Net income',
  cash: 'Cash and equivalents',
  debt: 'Total debt',
};

const SECTIONS = ['Business', 'Customers', 'Competition', 'Risks', 'Properties', 'Regulation', 'People', 'Outlook'];
const WORDS =
  `customers suppliers demand pricing contracts regions products services capacity logistics research quality
  remained improved declined changed across within because although during several larger regional new existing`.split(
    /\s+/,
  );
const PARAGRAPHS_PER_SECTION = 4;

export function nameFirm(firm: number): string {
  return `Firm${firm}`;
}

/** Returns a row's figure in millions of dollars. */
export function computeFigure(firm: number, row: keyof typeof ROWS, year: 2025 | 2024): number {
  const place = Object.keys(ROWS).indexOf(row);
  return Math.round((9000 + firm * 7) / (place * 2 + 1)) - (year === 2024 ? 40 + place : 0);
}

export function computeFoundingYear(firm: number): number {
  return 1950 + (firm % 60);
}

/** The sentence of a report that answers each question that no table does. */
export function listFacts(
  firm: number,
): Record<'employees' | 'retention' | 'founded' | 'dividend' | 'listing', string> {
  return {
    employees: `The company had ${(1200 + firm).toLocaleString('en')} employees at the end of the year.`,
    retention: `Customer retention was ${70 + (firm % 29)}% in 2025.`,
    founded: `The company was founded on March 3, ${computeFoundingYear(firm)}.`,
    dividend: 'The board paid a dividend in each quarter.',
    listing: 'Its shares are listed in London.',
  };
}

/** Writes a different annual report of about 16 kB for each firm, as HTML. */
export function writeReports(folder: string, firms: number): void {
  mkdirSync(folder);
  for (let firm = 0; firm < firms; firm++) writeFileSync(join(folder, `${nameFirm(firm)}.html`), renderReport(firm));
}

function renderReport(firm: number): string {
  let seed = firm + 1;
  const pickWord = (): string | undefined => {
    seed = (seed * 48_271) % 2_147_483_647;
    return WORDS[seed % WORDS.length];
  };
  const writeSentence = (): string => `Our ${Array.from({ length: 13 }, pickWord).join(' ')}.`;
  const writeParagraph = (): string => `<p>${Array.from({ length: 4 }, writeSentence).join(' ')}</p>`;
  const facts = Object.values(listFacts(firm));
  const sections = SECTIONS.flatMap((title, i) => [
    `<h2>${title}</h2>`,
    ...Array.from({ length: PARAGRAPHS_PER_SECTION }, writeParagraph),
    facts[i] ? `<p>${facts[i]}</p>` : '',
  ]);
  const rows = (Object.keys(ROWS) as (keyof typeof ROWS)[]).map((row) => {
    const cells = ([2025, 2024] as const).map(
      (year) => `<td>${computeFigure(firm, row, year).toLocaleString('en')}</td>`,
    );
    return `<tr><td>${ROWS[row]}</td>${cells.join('')}</tr>`;
  });
  return [
    `<h1>${nameFirm(firm)} annual report 2025</h1>`,
    ...sections,
    '<h2>Results</h2><p>In millions of US dollars</p>',
    `<table><tr><th></th><th>2025</th><th>2024</th></tr>${rows.join('')}</table>`,
  ].join('\n');
}
