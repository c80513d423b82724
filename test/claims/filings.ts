// Invented annual reports, in the layouts and wordings that filings with the SEC have.

/** Every figure has cells of its own for its currency sign and its closing bracket, with spacers between. */
function splitCells(cell) {
  const [, sign = '', digits, close = ''] = /^(\$)?(.*?)([)%])?$/.exec(cell);
  return `<td></td><td>${sign}</td><td align="right">${digits}</td><td>${close}</td>`;
}

/** A figure without a currency sign spans the sign's column too. */
function spannedCells(cell) {
  const figure = (text) => `<span><ix:nonFraction>${text}</ix:nonFraction>&#160;</span>`;
  const cells = cell.startsWith('$')
    ? `<td><span>$</span></td><td>${figure(cell.slice(1))}</td>`
    : `<td colspan="2">${cell && figure(cell)}</td>`;
  return `<td></td>${cells}<td></td>`;
}

const tall = (text) => text.replaceAll('~', '<br/>');

function htmlTable(cellsOf, { head, rows }) {
  const width = Math.max(...rows.map((row) => row.length)) - 1;
  const headRow = ([label, ...cells]) => {
    const span = (4 * width) / cells.length - 1;
    const columns = cells.map((cell) => `<td></td><td colspan="${span}"><b>${tall(cell)}</b></td>`);
    return `<tr><td>${label}</td>${columns.join('')}</tr>`;
  };
  const row = ([label, ...cells]) => `<tr><td>${label}</td>${cells.map(cellsOf).join('')}</tr>`;
  return `<table><tr>${'<td></td>'.repeat(4 * width + 1)}</tr>${head.map(headRow).join('')}${rows.map(row).join('')}</table>`;
}

const html = (cellsOf) => ({
  extension: 'html',
  heading: (text) => `<div><span style="font-weight:700">${text}</span></div>`,
  line: (text) => `<div><span>${text}</span></div>`,
  table: (table) => htmlTable(cellsOf, table),
});

/** As typed before 2001: fixed columns, dot leaders and rules. */
const typed = {
  extension: 'txt',
  heading: (text) => `${text.toUpperCase()}\n`,
  line: (text) => `${text.replace(/(.{1,76})(?: |$)/g, '$1\n')}`,
  table({ head, rows }) {
    const width = Math.max(...rows.map((row) => row.length)) - 1;
    const headRow = ([label, ...cells]) =>
      label.padEnd(50) + cells.map((cell) => cell.padStart((14 * width) / cells.length)).join('');
    const figure = (cell) => (cell.startsWith('$') ? `   $${cell.slice(1).padStart(10)}` : cell.padStart(14));
    const row = ([label, ...cells]) => (cells.length ? label.padEnd(50, '.') + cells.map(figure).join('') : label);
    const rule = ' '.repeat(50) + '   -----------'.repeat(width);
    return ['<TABLE>', '<CAPTION>', ...head.map(headRow), rule, `<S>${' '.repeat(50)}${'<C>           '.repeat(width)}`]
      .concat(rows.map(row), '</TABLE>', '')
      .join('\n');
  },
};

const rowsOf = (text) =>
  text
    .trim()
    .split(/\n\s*/)
    .map((row) => row.split('|').map((cell) => cell.trim()));
const YEARS = [
  ['', 'Year Ended December 31,'],
  ['', '2024', '2023', '2022'],
];

/** `truth` is revenue, net income and diluted earnings per share, as printed. */
export const FILINGS = {
  'Orchard Devices': {
    style: html(spannedCells),
    end: '2024-09-28',
    scale: 1e6,
    truth: ['84,317', '19,642', '4.87'],
    above: ['(In millions, except number of shares, which are reflected in thousands, and per-share amounts)'],
    head: [
      ['', 'Years ended'],
      ['', 'September 28,~2024', 'September 30,~2023', 'September 24,~2022'],
    ],
    rows: `Net sales:
      Products | $61,208 | $62,950 | $66,114
      Services | 23,109 | 20,377 | 18,560
      Total net sales | 84,317 | 83,327 | 84,674
      Cost of sales:
      Products | 40,115 | 41,872 | 43,991
      Services | 6,230 | 5,918 | 5,402
      Total cost of sales | 46,345 | 47,790 | 49,393
      Net income | $19,642 | $18,203 | $18,977
      Earnings per share:
      Basic | $4.91 | $4.46 | $4.53
      Diluted | $4.87 | $4.42 | $4.49
      Shares used in computing earnings per share:
      Basic | 4,000,407 | 4,081,390 | 4,189,183
      Diluted | 4,033,265 | 4,118,326 | 4,226,503`,
  },
  'Quillon Therapeutics': {
    style: html(splitCells),
    end: '2024-12-31',
    scale: 1e3,
    truth: ['48,733', '(212,906)', '(3.41)'],
    above: ['(in thousands, except share and per share data)'],
    head: YEARS,
    rows: `Revenue:
      Product revenue, net | $31,420 | $9,874 | $—
      Collaboration revenue | 17,313 | 22,615 | 14,208
      Total revenue | 48,733 | 32,489 | 14,208
      Loss from operations | (228,114) | (197,530) | (160,377)
      Interest income | 15,208 | 11,962 | 3,120
      Net loss | $(212,906) | $(185,568) | $(157,257)
      Net loss per share attributable to common stockholders, basic and diluted | $(3.41) | $(3.29) | $(3.12)
      Weighted-average shares used in computing net loss per share, basic and diluted | 62,435,777 | 56,403,647 | 50,402,885`,
  },
  'Harlow Stores': {
    style: html(spannedCells),
    end: '2025-02-01',
    scale: 1e3,
    truth: ['7,318,442', '402,519', '6.12'],
    head: [
      ['', '52 Weeks Ended', '53 Weeks Ended', '52 Weeks Ended'],
      ['', 'February 1,', 'February 3,', 'January 28,'],
      ['(Amounts in thousands, except per share data)', '2025', '2024', '2023'],
    ],
    rows: `NET SALES | $7,318,442 | $7,102,865 | $6,644,190
      Cost of goods sold, including occupancy | 4,811,730 | 4,705,118 | 4,452,377
      EARNINGS BEFORE INCOME TAXES | 531,026 | 488,941 | 410,733
      NET EARNINGS | $402,519 | $369,150 | $311,336
      NET EARNINGS PER COMMON SHARE:
      Basic | $6.18 | $5.59 | $4.62
      Diluted | $6.12 | $5.53 | $4.57
      Shares used in calculation (000's)
      Basic | 65,132 | 66,038 | 67,389
      Diluted | 65,771 | 66,754 | 68,126`,
  },
  'Brennock Energy': {
    style: html(splitCells),
    end: '2024-12-31',
    scale: 1e6,
    truth: ['58,926', '5,274', '7.63'],
    head: [['(millions of dollars)', 'Note~Reference', '2024', '2023', '2022']],
    rows: `Revenues and other income
      Sales and other operating revenue | 18 | 57,140 | 59,482 | 71,905
      Income from equity affiliates | 7 | 1,786 | 1,930 | 2,644
      Total revenues and other income | | 58,926 | 61,412 | 74,549
      Income tax expense (benefit) | 19 | 2,107 | 2,561 | 3,870
      Net income (loss) including noncontrolling interests | | 5,461 | 6,318 | 9,902
      Net income (loss) attributable to noncontrolling interests | | 187 | 204 | 311
      Net income (loss) attributable to Brennock | | 5,274 | 6,114 | 9,591
      Earnings (loss) per common share (dollars) | 12 | 7.66 | 8.71 | 13.29
      Earnings (loss) per common share - assuming dilution (dollars) | 12 | 7.63 | 8.68 | 13.24`,
  },
  'Wexcombe Health': {
    style: html(spannedCells),
    end: '2024-12-29',
    scale: 1e6,
    truth: ['23,871', '3,406', '2.78'],
    above: [
      'For the fiscal years ended December 29, 2024, December 31, 2023 and January 1, 2023',
      '(Dollars and Shares in Millions Except Per Share Amounts) (Note 1)',
    ],
    head: [['', '2022', '2023', '2024']],
    rows: `Sales to customers | $21,337 | 22,590 | 23,871
      Cost of products sold | 6,902 | 7,214 | 7,655
      Net earnings from continuing operations | 2,988 | 3,121 | 3,352
      Net earnings | $3,240 | 3,197 | 3,406
      Net earnings per share (Notes 1 and 15)
      Continuing operations - basic | $2.41 | 2.55 | 2.77
      Total net earnings per share - basic | $2.61 | 2.62 | 2.81
      Continuing operations - diluted | $2.38 | 2.52 | 2.74
      Total net earnings per share - diluted | $2.58 | 2.59 | 2.78
      Average shares outstanding (Notes 1 and 15)
      Diluted | 1,255.8 | 1,234.4 | 1,225.2`,
  },
  'Tolliver Brands': {
    style: html(splitCells),
    end: '2024-06-30',
    scale: 1e6,
    truth: ['4,126.8', '(87.3)', '(.94)'],
    standing: 'Unless otherwise noted, tabular dollars are in millions, except per share amounts.',
    head: [['Years ended June 30', '2024', '2023', '2022']],
    rows: `Net operating revenues | $4,126.8 | $4,390.2 | $4,271.5
      Operating (loss)/income | (41.9) | 388.6 | 452.0
      Net (loss)/income | $(87.3) | $241.7 | $303.9
      (Loss)/earnings per share
      Basic | $(.94) | $2.61 | $3.27
      Assuming dilution | $(.94) | $2.58 | $3.22`,
  },
  'Pellam Tool': {
    style: typed,
    end: '1998-12-31',
    scale: 1e3,
    truth: ['612,480', '38,915', '1.72'],
    above: ["(000's omitted, except per share data)"],
    head: [
      ['', 'Year Ended December 31,'],
      ['', '1998', '1997', '1996'],
    ],
    rows: `Net sales | $612,480 | $574,113 | $529,806
      Cost of sales | 431,207 | 408,652 | 381,440
      Net earnings | $38,915 | $33,478 | $27,051
      Earnings per share:
      Basic | $1.75 | $1.51 | $1.22
      Diluted | $1.72 | $1.48 | $1.20`,
  },
  'Minnow Labs': {
    style: html(splitCells),
    end: '2024-12-31',
    scale: 1,
    truth: ['3,482,917', '1,906,254', '0.27'],
    loss: true,
    head: [
      ['', 'For the Years Ended December 31,'],
      ['', '2024', '2023'],
    ],
    rows: `Revenues, net | $3,482,917 | $2,119,640
      Cost of revenues | 1,730,228 | 1,244,075
      Net loss | $1,906,254 | $2,641,883
      Basic and diluted loss per common share | $0.27 | $0.41
      Weighted average number of common shares outstanding | 7,060,200 | 6,443,617`,
  },
};

const PROSE = [
  'Our total revenue and net income in any fiscal year may vary, and a fall in revenue could reduce earnings per share.',
  'We recognize revenue when control passes. Deferred revenue was $N.4 million at the end of the latest fiscal year.',
  'A change of N% in exchange rates would have changed total net sales by $N.2 million and net income by $N.1 million.',
  'Diluted earnings per share is net income divided by the weighted-average shares, and left out N,300 options.',
  'No customer made up more than N% of total revenue, and sales abroad were N.5% of net sales in the fiscal year.',
];
const OTHER_TABLES = {
  'Deferred Revenue': 'Deferred revenue, beginning of year\nRevenue recognized\nTotal deferred revenue',
  'Other Income': 'Interest income\nNet investment income\nTotal other income, net',
  'Income Taxes': 'Net operating loss carryforwards\nIncome before income taxes\nTotal income tax expense',
  'Comprehensive Income': 'Net unrealized gains\nTotal other comprehensive income\nTotal comprehensive income',
  'Segment Information': 'Eastern segment revenue\nIntersegment sales\nSales and marketing\nSegment net income',
  'Antidilutive Shares': 'Dilutive effect of options\nWeighted-average diluted shares\nDividends per share',
  'Pro Forma Results': 'Pro forma revenue\nPro forma net income\nPro forma diluted earnings per share',
};

/** The one statement that has the answers stands after a page break, among prose and tables that use the same words. */
export function filingText(name) {
  const { style, head, rows, above = [], standing, end } = FILINGS[name];
  let count = 0;
  const next = () => 11 + ((++count * 37) % 80);
  const paragraph = (index) => style.line(PROSE[index % PROSE.length].replace(/N(?![a-z])/g, next));
  let page = 0;
  const pageBreak = () => [style.line(`${name} | Form 10-K | ${++page}`), style.line('Table of Contents')];
  const years = ['', end.slice(0, 4), String(end.slice(0, 4) - 1)];
  const notes = Object.entries(OTHER_TABLES).flatMap(([title, labels]) => [
    style.heading(title),
    ...Array.from({ length: 30 }, (_, index) => paragraph(index)),
    style.line('The amounts were as follows:'),
    style.table({
      head: [years],
      rows: labels.split('\n').map((label) => [label, `$${next()},${next()}1`, `$${next()},${next()}2`]),
    }),
    ...pageBreak(),
  ]);
  const parts = [
    style.heading(`${name} annual report`),
    style.line(
      `For the fiscal year ended ${new Date(end).toLocaleDateString('en-US', { dateStyle: 'long', timeZone: 'UTC' })}`,
    ),
    style.heading('Item 8. Financial Statements'),
    ...(standing ? [style.line(standing)] : []),
    ...notes,
    style.heading('Consolidated Statements of Operations'),
    ...above.map(style.line),
    ...pageBreak(),
    style.table({ head, rows: rowsOf(rows) }),
    style.line('See accompanying notes.'),
  ];
  return style.extension === 'html' ? `<html><body>${parts.join('\n')}</body></html>` : parts.join('\n');
}

/** The files of a data folder for the eval: these filings and their right answers. */
export function filingFiles() {
  const files = {};
  const truths = {};
  for (const [name, { style, end, scale, truth, loss }] of Object.entries(FILINGS)) {
    const file = `${name}.${style.extension}`;
    const figure = (printed, times, negative) => ({
      printed,
      value: Number(
        ((negative || printed.startsWith('(') ? -1 : 1) * printed.replace(/[(),]/g, '') * times).toPrecision(15),
      ),
    });
    files[`filings/${file}`] = filingText(name);
    truths[name] = {
      file,
      fiscalYearEnd: end,
      revenue: figure(truth[0], scale),
      netIncome: figure(truth[1], scale, loss),
      dilutedEps: figure(truth[2], 1, loss),
    };
  }
  return { ...files, 'filings-truth.json': JSON.stringify(truths) };
}
