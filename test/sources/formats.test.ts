import { describe, expect, test } from 'vitest';
import { parseSource } from '../../src/sources/read.ts';
import { checkAgainst } from '../support/check-claim.ts';
import { pdf, source, table, texts } from './documents.ts';

describe('HTML', () => {
  test('only what a reader sees is text', async () => {
    const page = `<html><head><title>Plans</title><style>p { top: 9px }</style><script>let price = 1</script></head>
      <body><div style="display:none"><ix:header>2</ix:header></div><p hidden>3</p><!-- 4 -->
      <p>Te<b>am</b>&nbsp;plan: &euro;49 &amp; up</p><ul><li>Email<li>Chat</ul></body></html>`;
    expect(await source('a.html', page)).toMatchObject({
      title: 'Plans',
      passages: [{ text: 'Team plan: €49 & up\nEmail\nChat' }],
    });
  });

  test('a footnote mark is no digit of a figure, and a struck price is marked', async () => {
    expect(await texts('a.html', '<p>Now $49<sup>1</sup>, was<del>$59</del>.</p>')).toEqual([
      'Now $49^1, was ~~$59~~ .',
    ]);
  });

  test('a table that lays out the page gives up its contents', async () => {
    const page = table(`<p>Menu</p>|${table('Plan|Price', 'Team|$49')}`);
    expect(await texts('a.html', page)).toEqual(['Menu\nPlan | Price\nTeam | $49']);
  });

  test('an old page that closes none of its tags is read', async () => {
    const lines = (await texts('a.html', '<P><FONT SIZE=2>Sales rose.'.repeat(3000))).join('\n');
    expect(lines.match(/^Sales rose\.$/gm)).toHaveLength(3000);
  });

  test('a cell that spans rows is in each of them', async () => {
    const page = `<table><tr><th>Plan<th>Term<th>Price<tr><td rowspan=2>Team<td>Month<td>$49<tr><td>Year<td>$490</table>`;
    expect(await texts('a.html', page)).toEqual(['Plan | Term | Price\nTeam | Month | $49\nTeam | Year | $490']);
  });

  test.each([
    ['<meta property="article:published_time" content="2026-03-25T10:00:00Z">', '2026-03-25'],
    ['<script type="application/ld+json">{"datePublished": "March 25, 2026"}</script>', '2026-03-25'],
    ['<meta name="date" content="25.03.2026">', '2026-03-25'],
    ['<meta name="date" content="Wed, 25 Mar 2026 23:00:00 -0500">', '2026-03-25'],
    ['<meta name="date" content="2026-03-25T10:00:00.123456789+00:00">', '2026-03-25'],
    ['<meta name="date" content="01/02/2026">', undefined],
    ['<meta name="date" content="2026-02-30">', undefined],
  ])('the date of %s', async (head, date) => {
    expect((await source('a.html', `${head}<p>Text</p>`)).date).toBe(date);
  });

  test.each([
    ['declared', Buffer.from('<meta charset="iso-8859-1"><p>Café £5</p>', 'latin1')],
    ['undeclared', Buffer.from('<p>Café £5</p>', 'latin1')],
    ['UTF-16', Buffer.from('\uFEFF<p>Café £5</p>', 'utf16le')],
  ])('an encoding that is not UTF-8: %s', async (_name, bytes) => {
    expect(await texts('a.html', bytes)).toEqual(['Café £5']);
  });
});

describe('PDF', () => {
  const row = (y, label, ...cells) => [[50, y, label], ...cells.map((cell, i) => [350 + 80 * i, y, cell])];

  test('a table keeps its columns, and its header and scale on the next page', async () => {
    const first = [
      [50, 50, 'Annual results', 16],
      [50, 80, 'Sales grew in every region during the year, and in the end they came to $91'],
      [50, 92, 'million in all.'],
      [50, 120, '(in thousands)'],
      ...row(140, '', '2024', '2023'),
      ...row(152, 'Net sales', '$91,250', '$88,104'),
      ...row(164, 'Cost of sales', '60,112', '58,730'),
      [300, 760, '1'],
    ];
    const second = [...row(50, 'Income tax', '1,020', '987'), ...row(62, 'Net loss', '(5,310)', '(1,204)')];
    const read = await source('a.pdf', pdf([first, second], '/Title (Report) /CreationDate (D:20250203120000Z)'));
    const head = 'Annual results\n(in thousands)\n | 2024 | 2023';
    expect(read).toMatchObject({ title: 'Report', date: '2025-02-03' });
    expect(read.passages.map(({ text }) => text)).toEqual([
      'Annual results\nSales grew in every region during the year, and in the end they came to $91 million in all.',
      `${head}\nNet sales | $91,250 | $88,104\nCost of sales | 60,112 | 58,730`,
      'Annual results\n1',
      `${head}\nIncome tax | 1,020 | 987\nNet loss | (5,310) | (1,204)`,
    ]);
  });

  test('centred headers of two lines, drawn cell by cell, stand over right-aligned figures', async () => {
    const page = [
      ...[
        [300, 50, 'May 31,'],
        [305, 62, '2024'],
        [380, 50, 'May 31,'],
        [385, 62, '2023'],
      ],
      ...[
        [50, 74, 'Net sales'],
        [290, 74, '$'],
        [333, 74, '91,250'],
        [370, 74, '$'],
        [413, 74, '88,104'],
      ],
      ...[
        [50, 86, 'Rent'],
        [347, 86, '310'],
        [427, 86, '295'],
      ],
      ...[
        [50, 98, 'Fines'],
        [438, 98, '7'],
      ],
    ];
    expect(await texts('a.pdf', pdf([page]))).toEqual([
      ' | May 31, 2024 | May 31, 2023\nNet sales | $91,250 | $88,104\nRent | 310 | 295\nFines |  | 7',
    ]);
  });

  test('the columns of an article stay apart', async () => {
    const lines = (word) => [1, 2, 3].map((n) => `${word} line ${n} of an article that is set in two columns`);
    const column = (x, word) => lines(word).map((text, i) => [x, 50 + 12 * i, text]);
    const [text] = await texts('a.pdf', pdf([[...column(50, 'left'), ...column(320, 'right')]]));
    expect(text.split(/\s/)).toEqual([...lines('left'), ...lines('right')].join(' ').split(' '));
  });

  test('it is known by its bytes, whatever its name', async () => {
    expect(await texts('download.html', pdf([[[50, 50, 'Hello']]]))).toEqual(['Hello']);
  });
});

test('Markdown gives its front matter, the words of its links and its tables', async () => {
  const text = `---\ntitle: Plans\ndate: 2026-03-25\n---\n# Prices\n\nSee [the list](https://a.example/77).\n
| Plan | Price |\n|---|--:|\n| **Team** | $49 |\n| A \\| B | $9 |`;
  expect(await source('a.md', text)).toMatchObject({
    title: 'Plans',
    date: '2026-03-25',
    passages: [
      { text: 'title: Plans\ndate: 2026-03-25\nPrices\nSee the list.' },
      { text: 'Prices\nPlan | Price\nTeam | $49\nA ¦ B | $9' },
    ],
  });
});

describe('text', () => {
  test('wrapped lines are joined, and lines that are fields or items are not', async () => {
    const text = `Total revenue for the fiscal year that ended in March 2024 was $97
million, which was more than the company had told investors to expect
- first item
price of the Team plan in dollars: 49
seats: 5`;
    expect(await texts('a.txt', text)).toEqual([text.replace('$97\n', '$97 ')]);
  });

  test('a row of dashes after a gap is no new header', async () => {
    const text =
      '          2024     2023\nDebt       910      880\n\nEquity:\nStock        —        —\nCapital     53       12';
    expect(await texts('a.txt', text)).toEqual([expect.stringMatching(/^ \| 2024 \| 2023\n.*Capital \| 53 \| 12$/s)]);
  });

  test('a centred date is over all its columns, and a long label does not end the table', async () => {
    const long = 'Preferred stock of no par value, of which none has been issued at any time in either of the years';
    const text = `(in millions)

                          May 31, 2024
                    Cost      Gains      Value
Bonds              1,100         20      1,120
Notes              2,100         30      2,130
${long}
Shares             3,100         40      3,140
Funds              4,100         50      4,150`;
    const head = '(in millions)\n | May 31, 2024 | May 31, 2024 | May 31, 2024\n | Cost | Gains | Value';
    const passages = await texts('a.txt', text);
    expect(passages[0]).toContain(`${head}\nBonds | 1,100`);
    expect(passages.at(-1)).toContain(`${head}\nShares | 3,100`);
  });

  test.each([
    ['spaces', '              2024      2023\nSales ....    $ 910     $ 880\nLoss .....     (53)      (12)'],
    ['tabs', '\t2024\t2023\nSales\t$910\t$880\nLoss\t(53)\t(12)'],
  ])('columns lined up with %s are a table', async (_name, text) => {
    expect(await texts('a.txt', text)).toEqual([' | 2024 | 2023\nSales | $910 | $880\nLoss | (53) | (12)']);
  });
});

describe('JSON', () => {
  test('each value has its path, and a number keeps its digits', async () => {
    const text =
      '{"plans": [{"price": 1.10, "id": 12345678901234567890, "note": "<b>\\"5\\"</b> seats"}], "__proto__": -1e3}';
    expect(await texts('a.json', text)).toEqual([
      'plans[0] > price: 1.10\nplans[0] > id: 12345678901234567890\nplans[0] > note: "5" seats\n__proto__: -1e3',
    ]);
  });

  test('a record is never cut in two, in a list or in JSON Lines', async () => {
    const records = Array.from({ length: 200 }, (_, i) => ({ name: `Plan ${i}`, seats: i, price: i * 7 }));
    const passages = await texts('a.json', JSON.stringify(records));
    expect(passages.length).toBeGreaterThan(5);
    for (const text of passages) expect(text).toMatch(/^\[\d+\] > name: .*price: \d+$/s);
    expect(await texts('a.jsonl', records.map((record) => JSON.stringify(record)).join('\r\n'))).toEqual(passages);
  });
});

test.each([
  ['clean', 'Prices in thousands\nPlan,Price\n"Team, big",49\nSolo,9\n'],
  ['from a spreadsheet', '\uFEFFsep=;\r\nPrices in thousands;;\r\n;;\r\nPlan;Price;\r\nTeam, big;49;\r\n\r\nSolo ;9;'],
  ['with tabs', Buffer.from('\uFEFFPrices in thousands\nPlan\tPrice\nTeam, big\t49\nSolo\t9', 'utf16le')],
])('CSV, %s', async (_name, text) => {
  expect(await texts('a.csv', text)).toEqual(['Prices in thousands\nPlan | Price\nTeam, big | 49\nSolo | 9']);
});

test("a server's media type wins over the address, unless it is text/plain", async () => {
  const read = async (url, contentType) =>
    (await parseSource({ url }, Buffer.from('{"a": 1}'), { contentType })).passages[0].text;
  expect(await read('https://a.example/x.html', 'application/json; charset=utf-8')).toBe('a: 1');
  expect(await read('https://a.example/x.json?v=2', 'text/plain')).toBe('a: 1');
});

test.each([
  ['a row of units', 'Name,Sales\n,in millions', 'Name | Sales\n | in millions\n'],
  ['a row of groups', 'Shop,Results,\nName,Sales,Note', 'Shop | Results | \nName | Sales | Note\n'],
])('every passage of a CSV file keeps %s', async (_name, header, head) => {
  const passages = await texts('a.csv', `${header}\n${'Corner shop,1200\n'.repeat(300)}`);
  expect(passages.length).toBeGreaterThan(2);
  for (const text of passages) expect(text.slice(0, head.length)).toBe(head);
});

test.each(['1249.5', '1.249,50', '1 249,50', '1.2495E+03', '1,2495E+03', '１２４９．５', '\u001B[32m1249.5\u001B[0m'])(
  'a cell saved as %j is 1,249.50',
  async (cell) => {
    const read = await source('a.csv', `Plan;Price\nTeam;${cell}`);
    const supports = (price) =>
      checkAgainst({ statement: `The Team price is ${price}.` }, { source: read, passages: read.passages }).supported;
    expect(['1,249.50', '1.2495', '32 million', '９９９'].map(supports)).toEqual([true, false, false, false]);
  },
);
