import { expect, test } from 'vitest';
import { cause, pdf, source, texts } from '../documents.ts';
import { EMAIL_HEADERS, email, xlsx, zip } from './files.ts';

const withBody = (type, encoding, body) =>
  `${EMAIL_HEADERS}\r\nContent-Type: ${type}\r\nContent-Transfer-Encoding: ${encoding}\r\n\r\n${body}`;

test("an email has its subject as the title, and the sender's own day as the date", async () => {
  const { title, date, passages } = await source('a.eml', email('The price is $40.'));
  expect([title, date]).toEqual(['Our offer', '2026-03-02']);
  expect(passages[0].text.split('\n')).toEqual([
    'Our offer',
    'From: Sales <sales@example.com>',
    'To: buyer@example.org',
    'Date: Mon, 2 Mar 2026 23:30:00 -0800',
    'The price is $40.',
  ]);
});

const SENTENCE = 'For the café our price is €12,480.';

test.each([
  ['quoted-printable', 'text/plain; charset=windows-1252', 'For the caf=E9 our pri=\r\nce is =8012,480.'],
  ['base64', 'text/plain; charset=utf-8', Buffer.from(SENTENCE).toString('base64')],
  ['8bit', 'text/html; charset=utf-8', '<p>For the café our price is <b>&euro;12,480</b>.'],
])('a body in %s is decoded, even in a file that is not named .eml', async (encoding, type, body) => {
  const [text] = await texts('message.txt', withBody(type, encoding, body));
  expect(text.split('\n').at(-1)).toBe(SENTENCE);
});

test('each attachment is read by its own reader, and cited by its name', async () => {
  const Costs = [
    ['Item', 'Cost'],
    ['Rent', 40],
  ];
  const attachments = {
    'invoice.pdf': pdf([[[50, 50, 'The amount due is 19,365 pounds.']]]),
    'earlier.eml': email('See the costs.', { 'costs.xlsx': xlsx({ Costs }) }),
  };
  const { passages } = await source('a.eml', email('Both are attached.', attachments));
  const locate = (words) => passages.find(({ text }) => text.includes(words)).location;
  expect(locate('19,365')).toMatchObject({ attachment: 'invoice.pdf', page: 1 });
  expect(locate('Rent | 40')).toEqual({ attachment: 'earlier.eml > costs.xlsx', sheet: 'Costs', range: 'A2:B2' });
});

test('an attachment that cannot be read costs a warning, and not the message', async () => {
  const { passages, warnings } = await source('a.eml', email('The price is $40.', { 'all.zip': zip({ a: 'b' }) }));
  expect(passages[0].text).toContain('The price is $40.');
  expect(warnings).toEqual([expect.stringContaining('The attachment all.zip was not read: it is a zip archive')]);
});

test('emails within emails are read five deep', async () => {
  const nest = (depth) => email(`Depth ${depth}.`, depth < 7 ? { 'a.eml': nest(depth + 1) } : {});
  const { passages, warnings } = await source('a.eml', nest(1));
  expect(passages.at(-1).text).toContain('Depth 5.');
  expect(warnings).toEqual([expect.stringContaining('emails are attached more than 5 deep')]);
});

test.each([
  ['encrypted', withBody('application/pkcs7-mime', 'base64', 'AAAA'), 'the email is encrypted'],
  ['cut short', email('The price is $4,000.').split(',000')[0], 'the email is damaged or cut short'],
  ['saved with carriage returns alone', email('Yes.').replaceAll('\n', ''), 'the email is damaged'],
  ['only a note', 'Call the bank.', 'it is not an email'],
])('an email that is %s is refused', async (_name, content, expected) => {
  expect(await cause(source('a.eml', content))).toContain(expected);
});

test('a memo that starts with From and To is plain text', async () => {
  expect(await texts('memo.txt', 'From: Finance\nTo: All\n\nThe rate is 5 =E9.')).toEqual([
    expect.stringContaining('The rate is 5 =E9.'),
  ]);
});
