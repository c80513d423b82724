import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parseAst } from 'vitest/node';

/** Reads the top level of a `.d.ts` file: what it declares, what it imports and which names it exports. */
function readModule(file) {
  const source = readFileSync(file, 'utf8');
  const print = ({ start, end }) => source.slice(start, end).replace(/\n? *\/\*\*.*?\*\//gs, '');
  const module = { declared: new Map(), imported: new Map(), exported: [] };
  for (const statement of parseAst(source, { lang: 'dts' }).body) {
    const from = statement.source?.value;
    if (statement.type === 'ExportAllDeclaration') throw new Error(`${file} must name what it exports from ${from}.`);
    for (const { local, imported, exported } of statement.specifiers ?? []) {
      if (exported) module.exported.push(exported.name);
      if (!from?.startsWith('.')) continue;
      const target = resolve(dirname(file), from.replace(/\.[jt]s$/, '.d.ts'));
      module.imported.set((exported ?? local).name, { file: target, name: (imported ?? local).name });
    }
    const node = statement.declaration ?? statement;
    const name = (node.declarations?.[0] ?? node).id?.name;
    if (!name) continue;
    if (statement.declaration && !module.exported.includes(name)) module.exported.push(name);
    const isDocumented = source.slice(0, statement.start).trimEnd().endsWith('*/');
    const overloads = node.type === 'TSDeclareFunction' && module.declared.get(name)?.text;
    const text = overloads ? `${overloads}\n${print(node)}` : print(node);
    module.declared.set(name, { name, file, isDocumented, text, uses: listReferences(node) });

    // `A['b']` makes one property of `A` public, and not the rest, so each property is a declaration of its own too.
    for (const {
      key,
      typeAnnotation: { typeAnnotation: type },
    } of listProperties(node)) {
      const path = `${name}['${key.name}']`;
      module.declared.set(path, { name: path, file, text: `${path}: ${print(type)};`, uses: listReferences(type) });
    }
  }
  return module;
}

function listProperties(node) {
  const members = node.type === 'TSInterfaceDeclaration' ? node.body.body : [];
  return members.filter(({ type }) => type === 'TSPropertySignature');
}

/** Visits a syntax tree. It skips the `T` of a `Ref<T>`, which is stored data that no public function returns. */
function* walk(node) {
  if (typeof node !== 'object' || node === null) return;
  yield node;
  if (node.typeName?.name === 'Ref' || readPropertyReference(node)) return;
  for (const child of Object.values(node)) yield* walk(child);
}

function readPropertyReference({ objectType, indexType }) {
  const [name, property] = [objectType?.typeName?.name, indexType?.literal?.value];
  return name && property ? { name, property } : undefined;
}

/** Lists the names that a declaration's types refer to, leaving out its own type parameters. */
function listReferences(declaration) {
  const nodes = [...walk(declaration)];
  const parameters = nodes.filter(({ type }) => type === 'TSTypeParameter').map(({ name }) => name.name);
  return nodes
    .map((node) => {
      const named = node.typeName ?? node.exprName ?? node.superClass ?? node.expression;
      return readPropertyReference(node) ?? { name: (named?.left ?? named)?.name };
    })
    .filter(({ name }) => name && !parameters.includes(name));
}

/**
 * Reads the built declarations of these entry points. It returns the exports of each, and every other declaration of
 * the package that those exports refer to, directly or not. Both are sorted by name.
 */
export function readPublicApi(entryFiles) {
  const modules = new Map();
  const load = (file) => modules.get(file) ?? modules.set(file, readModule(file)).get(file);
  const find = ({ file, name, property }) => {
    const { declared, imported } = load(file);
    if (imported.has(name)) return find({ ...imported.get(name), property });
    const whole = declared.get(name);
    return property && !exported.has(whole) ? (declared.get(`${name}['${property}']`) ?? whole) : whole;
  };

  const entries = entryFiles.map((file) =>
    load(file)
      .exported.toSorted()
      .map((name) => ({ name, declaration: find({ file, name }) })),
  );
  const exported = new Set(entries.flat().map(({ declaration }) => declaration));
  const reached = new Set(exported);
  for (const { file, uses } of reached) {
    for (const used of uses.map((reference) => find({ file, ...reference }))) if (used) reached.add(used);
  }
  const unexported = [...reached].filter((declaration) => !exported.has(declaration));
  return { entries, unexported: unexported.sort((a, b) => a.name.localeCompare(b.name, 'en')) };
}
