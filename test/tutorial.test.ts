import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { pdf } from './sources/pdf-files.ts';
import { cli } from './support/cli.ts';
import { passagesOf } from './support/diligent.ts';
import { folder } from './support/folder.ts';
import { modelServer } from './support/server.ts';
import { findings, idOf, opinions, pointing, prose } from './support/typed.ts';

const TUTORIAL = readFileSync('docs/tutorial.md', 'utf8');
const blocksOf = (language) =>
  [...TUTORIAL.matchAll(new RegExp(`^\`\`\`${language}\\n([\\s\\S]*?)^\`\`\``, 'gm'))].map(([, code]) => code);
const linesOf = (language) => blocksOf(language).flatMap((block) => block.split('\n').filter(Boolean));
const hideClaimIds = (text) => text.replaceAll(/\bc[0-9a-f]{10}\b/g, 'CLAIM');

function writeReport(scale, figures, auditor) {
  const labels = ['Subscription revenue', 'Total revenue', 'Net income'];
  const rows = [['', '2026', '2025'], ...labels.map((label, i) => [label, figures[i], '$1,000'])];
  return pdf([
    [[72, 100, auditor ? `The accounts were audited by ${auditor}.` : 'The company has offices in three countries.']],
    [
      [72, 80, 'Consolidated Statements of Operations', 14, 'B'],
      [72, 104, `(in ${scale} of US dollars)`],
      ...rows.flatMap((row, y) => row.map((text, x) => [72 + 160 * x, 130 + 16 * y, text])),
    ],
  ]);
}

/** The script that the tutorial describes. It points to the wrong row for Northbeam's revenue. */
function respond(call) {
  const { boundaryId, scope } = call.brief;
  if (boundaryId.endsWith(':review'))
    return opinions((one) => (JSON.stringify(one).includes('Subscription') ? 'beside the question' : 'supported'))(
      call,
    );
  if (boundaryId === 'root') return prose(`Corveil had revenue of {${idOf(call, 'Corveil', 'revenue')}}.`);
  const revenueRow = scope[0] === 'Northbeam' ? 'Subscription revenue' : 'Total revenue';
  const claims = [pointing('revenue', revenueRow), pointing('netIncome', 'Net income')];
  const [quote, value] = /The accounts were audited by (.*)\./.exec(passagesOf(call)[0].text) ?? [];
  return quote
    ? findings([...claims, { question: 'auditor', statement: quote, quote, value }])
    : findings(claims, ['auditor: the report names no auditor']);
}

it('prints what the tutorial shows, for the commands that it gives', { timeout: 180_000 }, async () => {
  const cwd = folder({
    'reports/Corveil.pdf': writeReport('thousands', ['$371,000', '$412,500', '$49,500'], 'Hale Orrin LLP'),
    'reports/Northbeam.pdf': writeReport('millions', ['$790.0', '$842.0', '$88.4'], 'Brandt Lowe LLP'),
    'reports/Palisade.pdf': writeReport('thousands', ['$118,300', '$128,000', '$(6,400)']),
  });
  const server = await modelServer(respond);
  const job = join(cwd, 'job.yaml');
  let printed = '';

  for (const line of linesOf('sh').filter((command) => command !== 'brieftree view')) {
    const args = [...line.matchAll(/"(.*?)"|\S+/g)].map(([word, quoted]) => quoted ?? word).slice(1);
    if (args.includes('--reuse')) {
      const restated = writeReport('thousands', ['$368,500', '$410,000', '$47,600'], 'Hale Orrin LLP');
      writeFileSync(join(cwd, 'reports/Corveil.pdf'), restated);
      server.calls.length = 0;
    }
    const { status, stdout, stderr } = await cli(args, { cwd, env: server.env });
    expect(status, `${line}\n${stderr}`).toBe(0);
    printed += stdout + stderr;
    if (args[0] === 'init')
      writeFileSync(job, readFileSync(job, 'utf8').replace(/^questions:\n( .*\n)+/m, blocksOf('yaml')[0]));
  }

  for (const line of linesOf('text')) expect(hideClaimIds(printed)).toContain(hideClaimIds(line));
  expect(printed).toContain('2 settled by you');
  expect(server.calls.map(({ brief }) => brief.boundaryId)).toEqual([
    'root>corveil',
    'root>corveil:review',
    'root',
    'root:review',
  ]);
  expect(['answers.xlsx', 'brief.docx'].filter((name) => !existsSync(join(cwd, name)))).toEqual([]);
});
