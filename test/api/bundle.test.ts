import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, inject, test } from 'vitest';
import { startNode } from '../support/cli.ts';
import { diligent } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { pageOf } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';

const PROGRAM = `import { exportRun, run } from 'brieftree';

const job = { name: 'n', task: 'Report.', scope: ['Corveil'], questions: { revenue: 'What was revenue?' }, sources: ['docs'] };
run({ ...job, worker: { tools: process.argv.slice(2) } }).then(async ({ runId, status, cells, unresolved }) => {
  const html = await exportRun(runId, { format: 'html' });
  const refusal = await run(job, { engine: 'temporal' }).catch(({ message }) => message);
  console.log(JSON.stringify({ status, value: cells[0].value, unresolved, isStyled: html.includes('@media print'), refusal }));
});`;

const EXPECTED = {
  status: 'complete',
  value: 101_500_000,
  unresolved: [],
  isStyled: true,
  refusal: expect.stringContaining('cannot be bundled'),
};

function link(root, names) {
  for (const name of names) {
    mkdirSync(dirname(join(root, 'node_modules', name)), { recursive: true });
    symlinkSync(resolve('node_modules', name), join(root, 'node_modules', name));
  }
}

/** Bundles the program where no optional peer is installed, and moves it to a folder that has only the externals. */
function bundle(command, files) {
  const project = folder({ 'app.js': PROGRAM });
  link(project, Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).dependencies));
  for (const name of ['dist', 'package.json']) {
    cpSync(join(inject('built'), name), join(project, 'node_modules/brieftree', name), { recursive: true });
  }
  const env = { PATH: `${resolve('node_modules/.bin')}:${process.env.PATH}` };
  execFileSync('sh', ['-c', command], { cwd: project, env, stdio: 'pipe' });
  const deployed = folder(files);
  cpSync(join(project, 'out'), deployed, { recursive: true });
  link(deployed, command.match(/(?<=--external:)\S+/g));
  return deployed;
}

const PDF = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 52>> stream
BT /F 12 Tf 50 700 Td (Corveil has 40 offices.) Tj ET
endstream endobj
trailer <</Root 1 0 R>>`;
const page = { 'docs/Corveil.txt': pageOf('Corveil', 0) };

test('a CommonJS bundle runs with only the SQLite driver beside it', { timeout: 120_000 }, async () => {
  const command = 'esbuild app.js --bundle --platform=node --external:@photostructure/sqlite --outfile=out/app.cjs';
  const large = { 'docs/notes.txt': 'Corveil has many notes.\n\n'.repeat(3000) };
  const { env } = await modelServer();
  const ended = await startNode(['app.cjs'], { cwd: bundle(command, { ...page, ...large }), env }).ended;
  expect(ended.stderr).toBe('');
  expect(ended.json()).toEqual(EXPECTED);
});

test("the docs' command makes a bundle that also reads PDFs and searches files", { timeout: 120_000 }, async () => {
  const [command] = /^esbuild [\s\S]*?(?=\n```)/m.exec(readFileSync('docs/library.md', 'utf8'));
  const search = { calls: [{ tool: 'grep', input: { pattern: 'Team plan', path: 'docs' } }] };
  const { env, calls } = await modelServer((call) =>
    call.tools.includes('grep') && call.turn === 1 ? search : diligent(call),
  );
  const cwd = bundle(command, { ...page, 'docs/Corveil.pdf': PDF });
  const ended = await startNode(['app.mjs', 'grep'], { cwd, env }).ended;
  expect(ended.stderr).toBe('');
  expect(ended.json()).toEqual(EXPECTED);
  expect(calls[1].messages.map(({ text }) => text).join()).toMatch(/Corveil has 40 offices.*docs\/Corveil\.txt:3:/s);
});
