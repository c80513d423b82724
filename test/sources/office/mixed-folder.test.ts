import { expect, test } from 'vitest';
import { exportRun, run } from '../../../src/index.ts';
import { scriptedModel } from '../../../src/testing.ts';
import { answerWith } from '../../report/retailers.ts';
import { folder } from '../../support/folder.ts';
import { isolated } from '../../support/jobs.ts';
import { convert } from '../../support/libreoffice.ts';
import { pdf } from '../documents.ts';
import { docx, drawing, email, pptx, word, xlsx } from './files.ts';

/** A PDF whose only page is a picture of the text. */
async function scan(text) {
  return convert('a.png', await convert('a.pdf', pdf([[[50, 100, text, 24]]]), 'png'), 'pdf');
}

test('in a report on a folder of every kind of file, each citation names its place', async () => {
  const files = {
    'report.pdf': pdf([[[50, 50, 'Annual report']], [[50, 50, 'The rent is $4,100.']]]),
    'scan.pdf': await scan('The deposit is $5,870.'),
    'terms.docx': docx(word.paragraph('Charges', '<w:outlineLvl w:val="0"/>') + word.paragraph('The fee is $340.')),
    'costs.xlsx': xlsx({
      Costs: [
        ['Cost', '2025'],
        ['Insurance', [1250, '"$"#,##0']],
      ],
    }),
    'plan.pptx': pptx([{ shapes: drawing.shape('The plan') }, { shapes: drawing.shape('The budget is $128,000.') }]),
    'mail.eml': email('It is attached.', { 'invoice.pdf': pdf([[[50, 50, 'The repair is $19,365.']]]) }),
  };
  const figures = {
    rent: '$4,100',
    deposit: '$5,870',
    fee: '$340',
    budget: '$128,000',
    repair: '$19,365',
    insurance: '$1,250',
  };
  const claims = Object.entries(figures).map(([question, figure]) => ({
    question,
    statement: `The ${question} is ${figure}.`,
    ...(question === 'insurance' ? { row: 'Insurance', column: '2025' } : { quote: figure }),
  }));
  const brief = { returns: { paragraphs: [[{ text: 'All is in order.', cites: [] }]], unresolved: [] } };
  const model = scriptedModel((call) => (call.brief.boundaryId === 'root' ? brief : answerWith(call, claims)));
  const questions = Object.fromEntries(
    claims.map(({ question }) => [question, { ask: `What is the ${question}?`, type: 'money' as const }]),
  );
  const options = isolated();
  const job = {
    name: 'shop',
    task: 'List the costs.',
    scope: ['Shop'],
    questions,
    sources: ['*'],
    baseDir: folder(files),
  };

  const { runId, cells } = await run({ ...job, model }, options);

  expect(cells.map(({ status, display }) => `${status} ${display}`)).toEqual(
    Object.values(figures).map((one) => `found ${one}`),
  );
  const citations = [...(await exportRun(runId, options)).matchAll(/^\[\^\d\]: .*?(\w+\.\w{3,4}, .*)\. Claim/gm)];
  expect(citations.map(([, citation]) => citation)).toEqual([
    'report.pdf, p. 2',
    'scan.pdf, p. 1, read by OCR',
    'terms.docx, section "Charges"',
    'plan.pptx, slide 2',
    'mail.eml, attachment invoice.pdf, p. 1',
    'costs.xlsx, sheet "Costs", B2',
  ]);
});
