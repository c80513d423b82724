import {
  type Alias,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  type Scalar,
  visit,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import { BrieftreeError } from '../boundary/errors.ts';
import type { Path } from '../schema/close.ts';
import { quote } from '../text/suggestions.ts';
import { createOrderedObject } from './key-order.ts';

const MAX_DEPTH = 128;
/** How many values aliases may repeat. A long text counts once for every 100 characters. */
const MAX_REPEATED = 1_000_000;

/**
 * Mistakes that come with pasted text, for which the YAML library's message misleads. They are looked for only in a
 * file that does not parse.
 */
const PASTE_MISTAKES: [RegExp, string][] = [
  [/^```/m, 'This line is a Markdown code fence. Remove it, and the one that closes it.'],
  [/^[ \t]*\/[/*]/m, 'A comment starts with #, not with /. Change it, or remove it.'],
  [
    /^[ \t]*(?:-|(?:- )?[\w$]+:)?\u00A0/m,
    'This line has a no-break space, as text from a web page does. Type a plain one.',
  ],
];

/** Chooses the value at `path`, given the typed text and YAML's reading of it. Undefined leaves the key out. */
export type ReadScalar = (path: Path, typed: string, parsed: unknown) => unknown;

/** A YAML or JSON file whose keys stay the text that was typed, and that knows the line of each value. */
export class YamlFile {
  readonly #name: string;
  readonly #lines = new LineCounter();
  readonly #root: unknown;
  readonly #targets = new Map<Alias, unknown>();
  readonly #pairs = new Map<YAMLMap, Map<string, Pair>>();
  #repeated = 0;

  constructor(name: string, saved: string) {
    this.#name = name;
    const text = saved.replace(/\r\n?/g, '\n');
    // The library's own check for repeated keys is quadratic, and takes 1.10 for 1.1.
    const document = parseDocument(text, { lineCounter: this.#lines, uniqueKeys: false, prettyErrors: false });
    const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
    const pasted =
      error &&
      PASTE_MISTAKES.map(([pattern, fault]) => ({ at: text.search(pattern), fault })).find(({ at }) => at >= 0);
    if (pasted) this.#fail(pasted.at, pasted.fault);
    if (error) this.#fail(error.pos[0], describeSyntaxError(error));
    this.#root = document.contents;

    const anchors = new Map<string, unknown>();
    visit(document, {
      Node: (_key, node, above) => {
        if (above.length > 2 * MAX_DEPTH) this.#fail(node, `This is over ${MAX_DEPTH} levels deep. Use fewer.`);
        if (isAlias(node)) this.#targets.set(node, anchors.get(node.source));
        else if (node.anchor) anchors.set(node.anchor, node);
      },
    });
  }

  read(readScalar: ReadScalar): unknown {
    const walk = (written: unknown, path: Path, repeatedAt?: unknown): unknown => {
      const node = this.#resolve(written);
      const via = repeatedAt ?? (isAlias(written) ? written : undefined);
      if (path.length > MAX_DEPTH) this.#fail(via ?? node, 'This alias is inside its own anchor. Write it out.');
      if (via) this.#repeat(via, 1 + (isScalar(node) ? readSourceText(node).length / 100 : 0));
      if (isSeq(node)) return node.items.map((item, index) => walk(item, [...path, index], via));
      if (!isMap(node))
        return isScalar(node) ? readScalar(path, readSourceText(node), node.value) : readScalar(path, '', null);
      const own = new Set(node.items);
      const entries = [...this.#collectPairs(node)].map(([key, pair]): [string, unknown] => [
        key,
        walk(pair.value, [...path, key], own.has(pair) ? via : (via ?? node)),
      ]);
      return createOrderedObject(entries.filter(([, value]) => value !== undefined));
    };
    return walk(this.#root, []);
  }

  /** Finds the line of the key at `path`, or else of its nearest ancestor. */
  findLine(path: Path): number {
    let value = this.#root;
    let place = value;
    for (const key of path) {
      const node = this.#resolve(value);
      const pair = isMap(node) ? this.#collectPairs(node).get(String(key)) : undefined;
      value = isSeq(node) ? node.items[Number(key)] : pair?.value;
      place = pair?.key ?? value ?? place;
    }
    return this.#locateLine(place);
  }

  #resolve(node: unknown): unknown {
    if (!isAlias(node)) return node;
    const fix = `Define &${node.source} above it or, if it is a glob, put it in quotes.`;
    return this.#targets.get(node) ?? this.#fail(node, `*${node.source} is read as an alias with no anchor. ${fix}`);
  }

  /** Collects a map's pairs by key. The map's own pairs override those that `<<` merges in. */
  #collectPairs(map: YAMLMap, depth = 0): Map<string, Pair> {
    const known = this.#pairs.get(map);
    if (known) return known;
    if (depth > MAX_DEPTH) this.#fail(map, 'This map is merged into itself. Remove the "<<".');
    const own = new Map<string, Pair>();
    const merged = new Map<string, Pair>();
    for (const pair of map.items) {
      const key = this.#resolve(pair.key);
      if (!isScalar(key)) this.#fail(key ?? map, 'A key must be text. Put it in quotes.');
      const name = readSourceText(key);
      const first = own.get(name);
      if (first)
        this.#fail(key, `${quote(name)} is already on line ${this.#locateLine(first.key)}. Keep one of the two.`);
      if (name !== '<<' || key.type !== 'PLAIN') own.set(name, pair);
      else this.#merge(pair, merged, depth);
    }
    const pairs = new Map([...merged, ...own]);
    this.#pairs.set(map, pairs);
    return pairs;
  }

  #merge(pair: Pair, into: Map<string, Pair>, depth: number): void {
    const value = this.#resolve(pair.value);
    for (const written of isSeq(value) ? value.items : [value]) {
      const source = this.#resolve(written);
      if (!isMap(source)) this.#fail(pair.key, '"<<" merges maps only. Give it the alias of a map.');
      const pairs = this.#collectPairs(source, depth + 1);
      this.#repeat(pair.key, pairs.size);
      for (const [name, inner] of pairs) if (!into.has(name)) into.set(name, inner);
    }
  }

  #repeat(at: unknown, values: number): void {
    this.#repeated += values;
    if (this.#repeated <= MAX_REPEATED) return;
    this.#fail(at, `Aliases repeat more than ${MAX_REPEATED.toLocaleString('en')} values. Use fewer.`);
  }

  #locateLine(at: unknown): number {
    const offset = isNode(at) ? at.range?.[0] : at;
    return Math.max(1, this.#lines.linePos(typeof offset === 'number' ? offset : 0).line);
  }

  #fail(at: unknown, message: string): never {
    throw new BrieftreeError('bad-job', `${this.#name}:${this.#locateLine(at)}: ${message}`);
  }
}

function readSourceText(scalar: Scalar): string {
  return scalar.source ?? String(scalar.value ?? '');
}

function describeSyntaxError({ code, message }: YAMLError): string {
  if (code === 'TAB_AS_INDENT') return 'This line is indented with a tab. Use spaces.';
  if (code === 'MULTIPLE_DOCS') return 'A second document starts here. Keep one job in a file.';
  if (code === 'RESOURCE_EXHAUSTION') return `This is over ${MAX_DEPTH} levels deep. Use fewer.`;
  if (code === 'BAD_DQ_ESCAPE') return `${message}. Use single quotes, and / in paths.`;
  return `${message}. Check the indentation, and put quotes around text that holds ": ", braces or brackets.`;
}
