import { extractKeywords, findPhrase } from './words.ts';

/** A line of a financial statement, or a whole statement, under the names that companies give it. */
export interface LineItem {
  names: string[][];
  /** Matches the title of the statement that has the line. */
  title: RegExp;
}

/** What a query says in the language of accounts. */
export interface FinancialTerms {
  /** The lines that it names, each with the words that it uses for it. */
  named: { item: LineItem; used: string[] }[];
  /** The lines from which the ratios that it names are calculated. */
  inputs: LineItem[];
  statements: LineItem[];
}

const INCOME =
  /^(?:\S+ ){0,3}(?:statements? of (?:consolidated )?(?:operations|income|earnings|loss|profit)|(?:income|profit and loss) (?:statements?|accounts?))\b/im;
const CASH_FLOWS = /^(?:\S+ ){0,3}(?:statements? of (?:consolidated )?cash flows?|cash flows? statements?)\b/im;
const BALANCE =
  /^(?:\S+ ){0,3}(?:balance sheets?|statements? of (?:consolidated )?financial (?:position|condition))\b/im;

const parseNames = (list: string): string[][] => list.split(', ').map(extractKeywords);
const line = (title: RegExp, names: string): LineItem => ({ title, names: parseNames(names) });

const STATEMENTS = [
  line(
    INCOME,
    'income statement, statement of income, statement of operations, statement of earnings, P&L, profit and loss',
  ),
  line(CASH_FLOWS, 'cash flow statement, statement of cash flows'),
  line(BALANCE, 'balance sheet, statement of financial position'),
];

const LINES = {
  revenue: line(INCOME, 'net revenue, net sales, operating revenue, revenue, sales, turnover, top line'),
  costOfSales: line(INCOME, 'cost of revenue, cost of sales, cost of goods sold, cost of products, COGS'),
  grossProfit: line(INCOME, 'gross profit, gross margin'),
  overheads: line(INCOME, 'selling general and administrative, general and administrative, SG&A'),
  research: line(INCOME, 'research and development, R&D'),
  operatingIncome: line(
    INCOME,
    'operating income, income from operations, operating profit, operating earnings, earnings from operations, ' +
      'operating loss, loss from operations, EBIT',
  ),
  interest: line(INCOME, 'interest expense, finance costs'),
  tax: line(INCOME, 'income tax expense, provision for income taxes'),
  netIncome: line(INCOME, 'net income, net earnings, net loss, net profit, profit for the year, bottom line'),
  earningsPerShare: line(
    INCOME,
    'earnings per share, net income per share, net earnings per share, net loss per share, income per share, ' +
      'loss per share, EPS',
  ),
  operatingCash: line(
    CASH_FLOWS,
    'operating cash flow, net cash provided by operating activities, cash from operations, ' +
      'cash flow from operations, cash flow from operating activities',
  ),
  investingCash: line(CASH_FLOWS, 'net cash used in investing activities, investing activities'),
  financingCash: line(CASH_FLOWS, 'net cash used in financing activities, financing activities'),
  depreciation: line(CASH_FLOWS, 'depreciation and amortization, depreciation and amortisation, D&A'),
  capex: line(
    CASH_FLOWS,
    'capital expenditures, purchases of property and equipment, purchases of property plant and equipment, ' +
      'additions to property and equipment, capital spending, capex',
  ),
  dividends: line(CASH_FLOWS, 'dividends paid, cash dividends, payment of dividends'),
  buybacks: line(CASH_FLOWS, 'repurchases of common stock, purchases of treasury stock, share repurchases, buybacks'),
  cash: line(BALANCE, 'cash and cash equivalents, cash and equivalents'),
  receivables: line(BALANCE, 'accounts receivable, trade receivables, receivables net'),
  inventory: line(BALANCE, 'inventories, merchandise inventories'),
  currentAssets: line(BALANCE, 'total current assets, current assets'),
  fixedAssets: line(BALANCE, 'property plant and equipment, property and equipment, fixed assets, PP&E, PPE, PPNE'),
  assets: line(BALANCE, 'total assets'),
  payables: line(BALANCE, 'accounts payable, trade payables'),
  currentLiabilities: line(BALANCE, 'total current liabilities, current liabilities'),
  debt: line(BALANCE, 'long-term debt, total debt, borrowings'),
  liabilities: line(BALANCE, 'total liabilities'),
  equity: line(BALANCE, 'shareholders equity, stockholders equity, total equity'),
};

/** The textbook ratios. A report seldom prints them, so a search looks for what they are calculated from. */
const RATIOS = (
  [
    ['gross margin', ['grossProfit', 'revenue', 'costOfSales']],
    ['operating margin, operating income margin', ['operatingIncome', 'revenue']],
    ['net margin, net profit margin, profit margin', ['netIncome', 'revenue']],
    ['EBITDA', ['operatingIncome', 'depreciation']],
    ['effective tax rate', ['tax']],
    ['interest coverage', ['operatingIncome', 'interest']],
    ['free cash flow, FCF', ['operatingCash', 'capex']],
    ['payout ratio, retention ratio', ['dividends', 'netIncome']],
    ['current ratio, quick ratio, cash ratio, acid test, working capital', ['currentAssets', 'currentLiabilities']],
    ['debt to equity, leverage ratio, gearing', ['debt', 'equity']],
    ['return on assets, ROA', ['netIncome', 'assets']],
    ['return on equity, ROE', ['netIncome', 'equity']],
    ['asset turnover', ['revenue', 'assets']],
    ['fixed asset turnover', ['revenue', 'fixedAssets']],
    ['capital intensity, capital intensive', ['capex', 'revenue', 'fixedAssets']],
    ['inventory turnover, days inventory outstanding, DIO', ['costOfSales', 'inventory']],
    ['receivables turnover, days sales outstanding, DSO', ['revenue', 'receivables']],
    ['payables turnover, days payable outstanding, DPO', ['costOfSales', 'payables']],
    ['cash conversion cycle', ['costOfSales', 'inventory', 'payables']],
  ] satisfies [string, (keyof typeof LINES)[]][]
).map(([names, inputs]) => ({ names: parseNames(names), inputs: inputs.map((key) => LINES[key]) }));

/** Longer names come first, so that "cost of sales" is not also read as "sales". */
const NAMES = [...STATEMENTS, ...Object.values(LINES), ...RATIOS]
  .flatMap((entry) => entry.names.map((name) => ({ name, entry })))
  .sort((a, b) => b.name.length - a.name.length);

export function findFinancialTerms(keywords: string[]): FinancialTerms {
  const found: FinancialTerms = { named: [], inputs: [], statements: [] };
  const unread = [...keywords];
  for (const { name, entry } of NAMES) {
    const isRatio = 'inputs' in entry;
    // A ratio may share its name with a line, as "gross margin" does.
    if (findPhrase(isRatio ? keywords : unread, name) < 0) continue;
    if (isRatio) found.inputs.push(...entry.inputs);
    else if (STATEMENTS.includes(entry)) found.statements.push(entry);
    else if (!found.named.some(({ item }) => item === entry)) found.named.push({ item: entry, used: name });
    for (let at = findPhrase(unread, name); at >= 0; at = findPhrase(unread, name))
      unread.fill('', at, at + name.length);
  }
  return found;
}
