import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, it } from 'vitest';

/** From the top down, as in docs/architecture.md. A folder never imports from a row above its own. */
const ROWS = [
  ['cli', 'viewer', 'mcp'],
  ['api'],
  ['plan'],
  ['job', 'report'],
  ['engines'],
  ['runtime'],
  ['prompts'],
  ['contracts'],
  ['cells'],
  ['claims', 'retrieval'],
  ['sources', 'models', 'tools', 'journal'],
  ['agent'],
  ['boundary', 'schema', 'text'],
];

const files = readdirSync('src', { recursive: true })
  .map((path) => path.replaceAll('\\', '/'))
  .filter((path) => /\/.*\.ts$/.test(path));
const readSource = (file) => readFileSync(join('src', file), 'utf8');
/** Imports of types and dynamic imports count too. */
const listImports = (file) =>
  [...readSource(file).matchAll(/(?:from |import\()'([^']+)'/g)].map(([, name]) =>
    name.startsWith('.') ? posix.join(posix.dirname(file), name) : `package ${name}`,
  );
const edges = files.flatMap((from) => listImports(from).flatMap((to) => (files.includes(to) ? [[from, to]] : [])));
const getFolder = (file) => file.split('/')[0];
const getRow = (file) => ROWS.findIndex((row) => row.includes(getFolder(file)));

function findCycles(links) {
  const cycles = new Set();
  const done = new Set();
  const visit = (node, path) => {
    if (path.includes(node)) cycles.add([...path.slice(path.indexOf(node)), node].join(' → '));
    if (path.includes(node) || done.has(node)) return;
    for (const [from, to] of links) if (from === node) visit(to, [...path, node]);
    done.add(node);
  };
  for (const [from] of links) visit(from, []);
  return [...cycles];
}

it('has every folder in a row, and no import that points up', () => {
  expect(files.filter((file) => getRow(file) < 0)).toEqual([]);
  expect(edges.filter(([from, to]) => getRow(to) < getRow(from)).map((edge) => edge.join(' → '))).toEqual([]);
});

it('has no cycle between folders or between files', () => {
  expect(
    findCycles([
      ['a', 'b'],
      ['b', 'c'],
      ['c', 'b'],
    ]),
  ).toEqual(['b → c → b']);
  expect(findCycles(edges.map((edge) => edge.map(getFolder)).filter(([from, to]) => from !== to))).toEqual([]);
  expect(findCycles(edges)).toEqual([]);
});

it('has only the two engines in engines/', () => {
  expect(readdirSync('src/engines').sort()).toEqual(['embedded', 'temporal']);
});

it('keeps boundary/ and agent/ free of packages, clocks and chance, so that any engine can replay them', () => {
  const isPure = (file) => /^(boundary|agent)\//.test(file);
  const pure = files.filter(isPure);
  expect(pure.flatMap(listImports).filter((to) => !isPure(to))).toEqual([]);
  expect(
    pure.filter((file) => /\b(Date\.now|new Date\(\)|Math\.random|setTimeout|process\.\w)/.test(readSource(file))),
  ).toEqual([]);
});
