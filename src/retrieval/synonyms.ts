import { extractKeywords } from './words.ts';

const INCOME =
  /^(?:\S+ ){0,3}(?:statements? of (?:consolidated )?(?:operations|income|earnings|loss|profit)|income statements?)\b/im;
const CASH_FLOWS = /^(?:\S+ ){0,3}(?:statements? of (?:consolidated )?cash flows?|cash flows? statements?)\b/im;
const BALANCE = /^(?:\S+ ){0,3}(?:balance sheets?|statements? of financial (?:position|condition))\b/im;

/**
 * Names that financial statements use for the same line, and the title of the statement that has it.
 * Where two could match, the longer line comes first.
 */
const LINE_ITEMS: [names: string, title?: RegExp][] = [
  [
    'earnings per share, net income per share, net earnings per share, net loss per share, income per share, ' +
      'loss per share, eps',
    INCOME,
  ],
  ['cost of revenue, cost of sales, cost of goods sold', INCOME],
  ['operating cash flow, net cash provided by operating activities, cash from operations', CASH_FLOWS],
  [
    'operating income, income from operations, operating profit, operating earnings, operating loss, ' +
      'loss from operations',
    INCOME,
  ],
  ['net income, net earnings, net loss, net profit, profit for the year', INCOME],
  ['gross profit, gross margin', INCOME],
  ['capital expenditures, purchases of property and equipment, capex', CASH_FLOWS],
  ['shareholders equity, stockholders equity', BALANCE],
  ['net revenue, net sales, operating revenue, revenue, sales, turnover', INCOME],
  ['employees, headcount, workforce'],
];

export interface Rewordings {
  /** Each synonym, with the query's keywords rewritten to use it. */
  synonyms: { name: string; keywords: string[] }[];
  /** Matches the title of the statement that has the line. */
  title?: RegExp;
}

/** Finds other ways to ask for the first financial line item that a query mentions. */
export function findRewordings(keywords: string[]): Rewordings {
  const spaced = (words: string[]): string => ` ${words.join(' ')} `;
  const query = spaced(keywords);
  for (const [list, title] of LINE_ITEMS) {
    const names = list.split(', ');
    const used = names.find((name) => query.includes(spaced(extractKeywords(name))));
    if (!used) continue;
    const reworded = (name: string): string =>
      query.replace(spaced(extractKeywords(used)), spaced(extractKeywords(name)));
    const others = names.filter((name) => name !== used);
    return { synonyms: others.map((name) => ({ name, keywords: reworded(name).trim().split(' ') })), title };
  }
  return { synonyms: [] };
}
