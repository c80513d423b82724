import { spawnSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, inject, test } from 'vitest';
import { readPublicApi } from '../support/declarations.ts';
import { folder } from '../support/folder.ts';

const built = inject('built');
const { exports } = JSON.parse(readFileSync(join(built, 'package.json'), 'utf8'));
const entryPoints = Object.keys(exports).filter((path) => exports[path].types);
const { entries, unexported } = readPublicApi(entryPoints.map((path) => join(built, exports[path].types)));

// After a change that is meant, run `npx vitest run test/api/public-types.test.ts --update` and commit the snapshot.
// A type that appears in its last section should be exported, unless it only spells out part of another type.
test('the exports and their types are those of the snapshot', async () => {
  const sections = entryPoints.flatMap((path, index) => [
    `# brieftree${path.slice(1)}`,
    ...entries[index].map(({ name, declaration }) =>
      name === declaration.name ? declaration.text : `export { ${declaration.name} as ${name} };\n${declaration.text}`,
    ),
  ]);
  const parts = ['# Parts of the types above that are not exported', ...unexported.map(({ text }) => text)];

  await expect(`${[...sections, ...parts].join('\n\n')}\n`).toMatchFileSnapshot('fixtures/public-api.txt');
});

test('every export has a doc comment', () => {
  const undocumented = entries.flat().filter(({ declaration }) => !declaration.isDocumented);

  expect(undocumented.map(({ name }) => name)).toEqual([]);
});

test("a user's program gets the types of its own schemas, and its mistakes are type errors", () => {
  const compilerOptions = { strict: true, noEmit: true, module: 'nodenext', types: ['node'], skipLibCheck: true };
  const project = folder({
    'package.json': JSON.stringify({ type: 'module' }),
    'tsconfig.json': JSON.stringify({ compilerOptions, files: ['consumer.ts'] }),
    'consumer.ts': readFileSync('test/api/fixtures/consumer.ts'),
    'node_modules/.keep': '',
  });
  symlinkSync(built, join(project, 'node_modules/brieftree'), 'junction');
  for (const name of ['@types', 'vitest', 'zod']) {
    symlinkSync(resolve('node_modules', name), join(project, 'node_modules', name), 'junction');
  }

  const tsc = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', project], { encoding: 'utf8' });

  expect({ status: tsc.status, output: tsc.stdout + tsc.stderr }).toEqual({ status: 0, output: '' });
});
