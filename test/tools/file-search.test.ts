import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { glob, grep } from '../../src/tools/file-search.ts';
import { folder } from '../support/folder.ts';
import { agentIn } from './agent.ts';

function project() {
  const outer = folder({
    'outside/secret.ts': 'total',
    'work/.gitignore': 'dist\n',
    'work/.git/HEAD': 'total',
    'work/.brieftree/journal.ts': 'total',
    'work/.github/ci.yml': 'run: test',
    'work/dist/cart.ts': 'total',
    'work/src/cart.ts': 'let a;\r\nconst total = 1;\r\n',
    'work/src/deep/old notes.md': Buffer.from('Total caf\xe9 --force\n', 'latin1'),
  });
  symlinkSync('../outside', join(outer, 'work/link'));
  return agentIn(join(outer, 'work'));
}

test.for([
  [{ pattern: 'total', path: null }, 'src/cart.ts:2:const total = 1;'],
  [{ pattern: '1;$', context: 1 }, 'src/cart.ts-1-let a;\nsrc/cart.ts:2:const total = 1;'],
  [{ pattern: 'total', ignore_case: true, files_only: true }, 'src/cart.ts\nsrc/deep/old notes.md'],
  [{ pattern: 'otal', include: '*.{md,txt}' }, 'src/deep/old notes.md:1:Total caf\ufffd --force'],
  [{ pattern: '--force', files_only: true }, 'src/deep/old notes.md'],
  [{ pattern: 'total', path: 'dist' }, 'dist/cart.ts:1:total'],
  [{ pattern: 'let', path: 'src/cart.ts' }, 'src/cart.ts:1:let a;'],
  [{ pattern: 'absent' }, 'Nothing matches.'],
])('grep %j', async ([input, output]) => {
  expect(await project().call(grep, input)).toBe(output);
});

test.for([
  [{ pattern: '**' }, '.github/ci.yml\n.gitignore\nsrc/cart.ts\nsrc/deep/old notes.md'],
  [{ pattern: '*.ts' }, 'src/cart.ts'],
  [{ pattern: './src/*' }, 'src/cart.ts'],
  [{ pattern: 'deep/*', path: 'src' }, 'src/deep/old notes.md'],
  [{ pattern: '../outside/*' }, 'No file matches.'],
])('glob %j', async ([input, output]) => {
  expect(await project().call(glob, input)).toBe(output);
});

test.for([
  [{ pattern: 'a(' }, 'unclosed group'],
  [{ pattern: 'a', path: 'link' }, 'outside the workspace'],
  [{ pattern: 'a', path: '.brieftree' }, 'run store'],
  [{ pattern: 'a', path: 'absent' }, 'There is no file or folder absent'],
])('grep %j is refused', async ([input, message]) => {
  await expect(project().call(grep, input)).rejects.toThrow(message);
});

test('many matches and long lines are cut, and say so', async () => {
  const { call } = agentIn(folder({ 'a.js': `${'é'.repeat(90_000)}hit${'y'.repeat(900)}\n${'hit\n'.repeat(5000)}` }));
  const lines = (await call(grep, { pattern: 'hit' })).split('\n');
  expect(lines[0]).toMatch(/^a\.js:1:…é{100}hity{197}…$/);
  expect(lines.slice(200)).toEqual([expect.stringContaining('There are more')]);
});
