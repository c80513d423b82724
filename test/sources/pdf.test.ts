import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cause, source, texts } from './documents.ts';
import { border, grid, lines, objectRef, pageRef, pdf, rows, sideways } from './pdf-files.ts';

const read = async (...args) => (await source('a.pdf', pdf(...args))).passages;
const readText = async (...pages) => (await texts('a.pdf', pdf(pages))).join('\n');
const readTables = async (...pages) =>
  (await read(pages))
    .filter(({ table }) => table)
    .map(({ table, location }) => ({
      page: location.page,
      header: table.header.map((cells) => cells.join('|')),
      rows: table.rows.map(({ cells }) => cells.join('|')),
    }));

const XS = [50, 200, 280, 360, 440, 520];
const withMargins = (number, runs) => [
  [50, 40, 'Wexmoor Haulage handbook', 8],
  ...runs,
  [280, 760, `Page ${number} of 2`, 8],
];

describe('text', () => {
  test('bold that is drawn twice is read once', async () => {
    const total = rows(XS, 128, ['Amount owed|7,215.00']);
    const again = total.map(([x, ...rest]) => [x + 0.3, ...rest]);
    const [table] = await readTables([...rows(XS, 100, ['Goods|6,900.00', 'Carriage|315.00']), ...total, ...again]);
    expect(table.rows.at(-1)).toBe('Amount owed|7,215.00');
  });

  test('Japanese in a font that is not embedded is read, and its lines join without a space', async () => {
    const page = lines(50, 100, ['当社の今年度における国内と海外を合わせた営業', '利益は812百万円でした。'], 10, 'J');
    expect(await readText(page)).toBe('当社の今年度における国内と海外を合わせた営業利益は812百万円でした。');
  });

  test('a word that is broken at a line end is whole again, and a compound keeps its hyphen', async () => {
    const page = lines(50, 100, [
      'Staff who travel on business may claim the accommo-',
      'dation allowance of 140 euros, but not for a long-',
      'term stay that was booked through some other agent.',
    ]);
    expect(await readText(page)).toContain('the accommodation allowance of 140 euros, but not for a long-term stay');
  });

  test('an italic word that is drawn letter by letter keeps both of its f’s', async () => {
    const page = [50, 54.44, 56.8, 59.9, 64.34, 68.78].map((x, i) => [x, 100, 'effect'[i], 10, 'T']);
    expect(await readText(page)).toBe('effect');
  });

  test('a space that a figure overlaps stays before the figure', async () => {
    expect(
      await readText([
        [50, 100, 'of'],
        [57.5, 100, '1'],
        [58.4, 100, ' '],
        [63.06, 100, '9.9%'],
      ]),
    ).toBe('of 19.9%');
  });

  test('the number of a footnote is no digit of the figure before it', async () => {
    expect(
      await readText([
        [50, 100, 'Staff: 340'],
        [93, 96, '2', 6],
      ]),
    ).toBe('Staff: 340^2');
  });

  test('a slanting watermark is left out', async () => {
    const mark = ['q 0.7 0.7 -0.7 0.7 500 0 cm', [100, 400, 'DRAFT', 60], 'Q'];
    expect(await readText([[50, 100, 'The fee is 90 pounds.'], ...mark])).toBe('The fee is 90 pounds.');
  });

  test('a filled form gives its values beside their labels, and no password', async () => {
    const field = (y, keys) =>
      `<< /Type /Annot /Subtype /Widget /F 4 /T (f${y}) /P ${pageRef(1)} /Rect [200 ${788 - y} 320 ${803 - y}] ${keys} >>`;
    const objects = [
      field(100, '/FT /Tx /V (318,400)'),
      field(120, '/FT /Btn /V /Yes /AS /Yes /AP << /N << /Yes 5 0 R >> >>'),
      field(140, '/FT /Ch /Ff 131072 /V (q) /Opt [[(m) (Monthly)] [(q) (Quarterly)]]'),
      field(180, '/FT /Btn /V /Off /AS /Off'),
      field(160, '/FT /Tx /Ff 8192 /V (hunter2)'),
    ];
    const refs = objects.map((_, index) => objectRef(1, index)).join(' ');
    const page = {
      runs: rows(XS, 100, ['Value of stock', 'Alarm fitted', 'Paid', 'Passcode', 'Sprinklers'], 20),
      keys: `/Annots [${refs}]`,
    };
    const [{ text }, ...rest] = await read([page], '', { objects, catalog: `/AcroForm << /Fields [${refs}] >>` });
    expect(text).toContain('Value of stock | 318,400\nAlarm fitted | ☒\nPaid | Quarterly');
    expect(text).toContain('Sprinklers | ☐');
    expect(JSON.stringify([text, rest])).not.toContain('hunter2');
  });
});

describe('reading order', () => {
  const columns = [
    [
      'The mill ground a total of',
      'some 860 tonnes of wheat',
      'before the river froze over',
      'and stopped its great wheel.',
    ],
    [
      'The bakery in the market',
      'sold more loaves than it had',
      'in any year since it opened',
      'its doors to the townsfolk.',
    ],
    [
      'The dairy on the hill road',
      'took on two more hands for',
      'the making of hard cheese',
      'during the summer months.',
    ],
  ];

  test.each([2, 3])('%i columns that are drawn line by line across the page are read one by one', async (count) => {
    const shown = columns.slice(0, count);
    const page = shown.flatMap((column, i) => lines(50 + 170 * i, 100, column)).sort((a, b) => a[1] - b[1]);
    expect((await readText(page)).replaceAll('\n', ' ')).toBe(shown.flat().join(' '));
  });

  test('a line that is stretched to the margin is no row of a table', async () => {
    const stretched = (y) => rows([50, 78, 106, 134], y, ['one|and|one|end']);
    expect(await readText([...stretched(100), ...stretched(113)])).not.toContain('|');
  });

  test('a sentence that runs past a footer and a header stays whole, on its first page', async () => {
    const first = withMargins(1, [
      [50, 700, 'When a crate is not collected within ten days, its storage goes up to a'],
    ]);
    const second = withMargins(2, [[50, 90, 'charge of 31 euros a week. Drivers must carry a torch.']]);
    expect(await read([first, second])).toMatchObject([
      { text: expect.stringMatching(/^When .* up to a charge of 31 euros a week\.$/), location: { page: 1 } },
      { text: 'Drivers must carry a torch.', location: { page: 2 } },
    ]);
  });

  test('a footer that counts the pages is left out wherever it stands, and gives the printed number', async () => {
    const pages = [...'ABCDE'].map((name, i) => [
      [50, 100, `Depot ${name} is open.`],
      [50, 400 + 9 * i, `Wexmoor review ${i + 11}`],
    ]);
    expect((await read(pages)).at(-1)).toMatchObject({
      text: 'Depot E is open.',
      location: { page: 5, pageLabel: '15' },
    });
  });
});

describe('tables', () => {
  const sales = ['*|2025|2024', 'Slate|1,204|5,630', 'Granite|980|(77)'];
  const expected = { header: ['|2025|2024'], rows: ['Slate|1,204|5,630', 'Granite|980|(77)'] };

  test('a table that is printed sideways is read upright', async () => {
    const pages = [[[50, 100, 'The table follows.']], sideways(rows(XS, 300, sales))];
    expect(await readTables(...pages)).toEqual([{ page: 2, ...expected }]);
  });

  test.each([90, 180, 270])('a page with a rotation of %i degrees is read', async (degrees) => {
    const page = { runs: sideways(rows(XS, 300, sales)), keys: `/Rotate ${degrees}` };
    expect(await readTables(page)).toEqual([{ page: 1, ...expected }]);
  });

  test.each([
    ['nothing', (_, runs) => runs],
    ['a footer and a header', withMargins],
  ])('a table that goes on to the next page past %s repeats its header', async (_, frame) => {
    const pages = [frame(1, rows(XS, 660, sales)), frame(2, rows(XS, 90, ['Marble|415|390', 'Flint|62|58']))];
    expect((await readTables(...pages))[1]).toEqual({ ...expected, page: 2, rows: ['Marble|415|390', 'Flint|62|58'] });
  });

  test('a header stands over all the columns of its group, though its underline is broken at each', async () => {
    const underlines = XS.slice(1, 5).map((x) => `${x} 689 78 0.5 re f`);
    const page = [
      [225, 100, '2025', 10, 'B'],
      [385, 100, '2024', 10, 'B'],
      ...underlines,
      ...rows(XS, 114, ['*|Tax|Rate|Tax|Rate', 'Home|410|21%|388|20%']),
    ];
    expect((await readTables(page))[0].header).toEqual(['|2025|2025|2024|2024', '|Tax|Rate|Tax|Rate']);
  });

  test('under a bold header, rows of dates or years are data', async () => {
    const page = rows(XS, 100, ['*Name|Joined|Units', 'Marsh|2019-04-01|2010', 'Lind|2023-01-10|USD 6,500']);
    expect(await readTables(page)).toMatchObject([{ header: ['Name|Joined|Units'], rows: { length: 2 } }]);
  });

  test('borders give merged cells, and cells of several lines', async () => {
    const page = [
      border(45, 86, 195, 126),
      border(195, 86, 355, 106),
      ...grid([195, 275, 355], [106, 126]),
      ...grid([45, 195, 275, 355], [126, 166, 186]),
      ...rows(XS, 100, ['*Vessel|Summer', '*|Day|Week'], 20),
      ...lines(50, 140, ['Over 10 m', 'Or Any Multihull']),
      ...rows(XS, 147, ['|25|150']),
      ...rows(XS, 180, ['Dinghy||30']),
    ];
    expect(await readTables(page)).toEqual([
      {
        page: 1,
        header: ['Vessel|Summer|Summer', 'Vessel|Day|Week'],
        rows: ['Over 10 m Or Any Multihull|25|150', 'Dinghy||30'],
      },
    ]);
  });

  test('a ruled table of words takes no row of its next page for a header', async () => {
    const part = (y, texts) => [...grid([45, 195, 275, 355], [y - 14, y + 6, y + 26]), ...rows(XS, y, texts, 20)];
    const pages = [
      part(680, ['*Risk|Owner|Rating', 'Flood|Marsh|High']),
      part(90, ['Fire|Lind|Low', 'Theft|Okafor|Slight']),
    ];
    expect((await readTables(...pages))[1]).toEqual({
      page: 2,
      header: ['Risk|Owner|Rating'],
      rows: ['Fire|Lind|Low', 'Theft|Okafor|Slight'],
    });
  });

  test('a frame around whole columns does not make one row of them', async () => {
    const page = [...grid([45, 195, 275, 355], [86, 104, 134]), ...rows(XS, 100, sales)];
    expect(await readTables(page)).toEqual([{ page: 1, ...expected }]);
  });

  test('the last lines of a page stay on it when a table starts the next', async () => {
    const passages = await read([lines(50, 600, ['Three quarries', 'One yard']), rows(XS, 90, sales)]);
    expect(passages[0]).toMatchObject({ text: 'Three quarries\nOne yard', location: { page: 1 } });
  });
});

test('headings and bookmarks are sections, and page labels are kept', async () => {
  const body = 'The yard is open on every working day of the year from seven.';
  const pages = [
    [
      [50, 100, 'Opening hours', 10, 'B'],
      [50, 120, body],
    ],
    [[50, 300, 'Lorries wait outside the gate.']],
  ];
  const [outline, item] = [objectRef(2, 0), objectRef(2, 1)];
  const objects = [
    `<< /First ${item} /Last ${item} >>`,
    `<< /Title (Parking) /Parent ${outline} /Dest [${pageRef(2)} /Fit] /Next ${item} >>`,
  ];
  const catalog = `/Outlines ${outline} /PageLabels << /Nums [0 << /S /r >>] >>`;
  expect((await read(pages, '', { objects, catalog })).map(({ location }) => location)).toEqual([
    { page: 1, pageLabel: 'i', section: 'Opening hours' },
    { page: 2, pageLabel: 'ii', section: 'Parking' },
  ]);
});

describe('a file that cannot be read', () => {
  const pages = [
    [
      [50, 80, 'Stone sold', 16],
      ...grid([45, 195, 275], [86, 104, 118]),
      ...rows(XS, 100, ['*Kind|Tonnes', 'Slate|1,204']),
    ],
    [[50, 100, 'The end.']],
  ];
  const good = Buffer.from(pdf(pages));

  test.each([
    ['Standard', 'the PDF needs a password'],
    ['Adobe.PubSec', 'the PDF is locked by rights management'],
  ])('is refused when it is encrypted with the handler %s', async (handler, message) => {
    const key = `<${'ab'.repeat(32)}>`;
    const trailer = `/ID [${key} ${key}] /Encrypt << /Filter /${handler} /V 1 /R 2 /P -4 /O ${key} /U ${key} >>`;
    expect(await cause(source('a.pdf', pdf(pages, '', { trailer })))).toContain(message);
  });

  test('names the page that is missing, and gives the others', async () => {
    const { warnings, passages } = await source('a.pdf', pdf(pages).replace(`${pageRef(2)}]`, '99 0 R]'));
    expect(warnings).toEqual([expect.stringMatching(/^Page 2 was not read: the PDF is damaged/)]);
    expect(passages[0].text).toContain('Slate | 1,204');
  });

  test('warns of compressed text that is damaged, which would only make its page shorter', async () => {
    const data = deflateSync('BT /F 10 Tf 50 600 Td (The rent is 900 pounds.) Tj ET');
    const readWith = (bytes) => {
      const objects = [
        `<< /Filter /FlateDecode /Length ${bytes.length} >>\nstream\n${bytes.toString('latin1')}\nendstream`,
      ];
      const file = pdf([pages[1], { keys: `/Contents ${objectRef(2, 0)}` }], '', { objects });
      return source('a.pdf', Buffer.from(file, 'latin1'));
    };
    const whole = await readWith(data);
    expect([whole.passages[1].text, whole.warnings]).toEqual(['The rent is 900 pounds.', undefined]);
    expect((await readWith(data.fill(255, 2, 12))).warnings).toEqual([
      expect.stringContaining('Some text may be missing'),
    ]);
  });

  test('is read or refused with a cause wherever it is cut or overwritten, and harms no later file', async () => {
    const before = await source('a.pdf', good);
    const place = fc.integer({ min: 5, max: good.length - 1 });
    const edits = fc.array(fc.tuple(place, fc.nat(255)), { maxLength: 30 });
    const property = fc.asyncProperty(edits, fc.option(place, { freq: 2 }), async (changes, end) => {
      const bytes = Buffer.from(good.subarray(0, end ?? undefined));
      for (const [at, byte] of changes) bytes[at] = byte;
      const outcome = await source('a.pdf', bytes).catch((error) => error);
      if (outcome instanceof Error) expect(outcome.cause).toMatchObject({ code: 'bad-source' });
      else for (const { location } of outcome.passages) expect([1, 2]).toContain(location.page);
    });
    await fc.assert(property, { seed: 14, numRuns: 300 });
    expect(await source('a.pdf', good)).toEqual(before);
  });

  test('never loses a page in silence when its end is cut off', async () => {
    for (let end = 10; end < good.length; end += 23) {
      const outcome = await source('a.pdf', good.subarray(0, end)).catch(() => undefined);
      if (outcome && !outcome.warnings) expect(outcome.passages.at(-1).text, `cut at ${end}`).toContain('The end.');
    }
  });
});
