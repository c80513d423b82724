import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { expect, it } from 'vitest';
import { lines, pdf } from '../sources/pdf-files.ts';
import { cli } from '../support/cli.ts';
import { diligent, except, passagesOf } from '../support/diligent.ts';
import { folder, write } from '../support/folder.ts';
import { modelServer } from '../support/server.ts';

const report = (revenue) =>
  pdf(
    [['Welcome to our report.'], [`Acme had revenue of $${revenue} million.`], ['Its costs were $9 million.']].map(
      (texts) => lines(72, 300, texts),
    ),
  );

/** Quotes the revenue, which is on page 2, and calculates the profit from that and the costs on page 3. */
function answer(call) {
  const [revenue, costs] = ['revenue', 'costs'].map((name) => {
    const { id, text } = passagesOf(call).find((passage) => passage.text.includes(name));
    return { name, passage: id, quote: /\$\d+ million/.exec(text)[0] };
  });
  const claims = [
    { question: 'revenue', passage: revenue.passage, quote: revenue.quote, statement: `Revenue was ${revenue.quote}.` },
    {
      question: 'profit',
      formula: 'revenue - costs',
      inputs: [revenue, costs],
      statement: 'Profit is revenue less costs.',
    },
  ];
  return { returns: { claims, unresolved: [], summary: 'Read.' } };
}

it('shows the page of a citation in every command and every export', { timeout: 120_000 }, async () => {
  const questions = {
    revenue: { ask: 'What was revenue?', type: 'money' },
    profit: { ask: 'What was profit?', type: 'money' },
  };
  const job = { name: 'pages', task: 'Read.', scope: ['Acme'], questions, sources: ['{item}.pdf'] };
  const cwd = folder({ 'job.json': JSON.stringify(job), 'Acme.pdf': report(11) });
  const { env } = await modelServer(except({ 'root>acme': answer, root: diligent }));
  const brieftree = (...args) => cli(args, { cwd, env });
  await brieftree('run', 'job.json');
  write(cwd, { 'Acme.pdf': report(12) });
  const [revenue, profit] = (await brieftree('run', 'job.json', '--json')).json().claims;

  expect(revenue.location).toEqual({ page: 2 });
  expect((await brieftree('search', 'Acme.pdf', 'revenue', '--json')).json()[0].location).toEqual({ page: 2 });
  expect((await brieftree('why', revenue.id, '--json')).json().location).toEqual({ page: 2 });
  expect((await brieftree('why', profit.id)).stdout).toMatch(
    /\$12 million +Acme.pdf, p. 2 · “\$12 million”\n +costs +\$9 million +Acme.pdf, p. 3/,
  );
  const commands = [
    ['why', revenue.id],
    ['export'],
    ['export', '--format', 'html'],
    ['diff', 'previous', 'latest'],
    ['diff', 'previous', 'latest', '--markdown'],
  ];
  for (const args of commands) expect((await brieftree(...args)).stdout, args.join(' ')).toContain('Acme.pdf, p. 2');
  expect((await brieftree('export', '--format', 'csv')).stdout).toContain(',p. 2');
  for (const format of ['xlsx', 'docx']) {
    await brieftree('export', '--format', format, '--out', `report.${format}`);
    const parts = Object.values(unzipSync(readFileSync(join(cwd, `report.${format}`))));
    expect(Buffer.concat(parts).toString(), format).toContain('p. 2');
  }
});
