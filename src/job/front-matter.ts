import { isScalar, parseDocument } from 'yaml';
import type { Json } from '../boundary/json.ts';

// Published agent files are often not valid YAML, so each field is read by itself, and prose is taken as it was typed.

const FIELD = /^["']?([A-Za-z][\w-]*)["']?[ \t]*:(?!\/\/)/;
/** A description may quote a dialogue on unindented lines, as in `Context: …` and `user: …`. */
const DIALOGUE = /^(?:user|assistant|(?!Name|Tools|Model|Returns|Constraints)[A-Z].*)$/;

export interface FrontMatter {
  /** The raw text after each field's colon. Keys are in lower case, without `-` or `_`. */
  fields: Map<string, string>;
  /** Each key as it was typed. */
  labels: Map<string, string>;
  body: string;
}

/** Splits a file into fields and body. Only a bare `---` opens front matter: some libraries execute a `---js` block. */
export function readFrontMatter(text: string): FrontMatter {
  const [first = '', ...lines] = text.trimStart().split(/\r\n?|\n/);
  if (first.trimEnd() !== '---') {
    // UTF-16 without a byte-order mark can decode as UTF-8 and fail here, so the message names the encoding too.
    throw new Error('it must start with YAML front matter between two lines of ---, and be saved as UTF-8');
  }
  const end = lines.findIndex((line) => line.trimEnd() === '---');
  if (end < 0) throw new Error('its front matter has no closing line of ---');

  const fields = new Map<string, string>();
  const labels = new Map<string, string>();
  let key: string | undefined;
  for (const line of lines.slice(0, end)) {
    if (line.startsWith('#')) continue;
    const [label, name] = FIELD.exec(line) ?? [];
    if (label && name && !(key === 'description' && DIALOGUE.test(name))) {
      key = name.toLowerCase().replace(/[-_]/g, '');
      if (fields.has(key)) throw new Error(`\`${name}\` is given twice`);
      labels.set(key, name);
      fields.set(key, line.slice(label.length));
    } else if (key) fields.set(key, `${fields.get(key)}\n${line}`);
    else if (line.trim()) throw new Error('its front matter must start with an unindented `key: value`');
  }
  return {
    fields,
    labels,
    body: lines
      .slice(end + 1)
      .join('\n')
      .trim(),
  };
}

/** Reads a quoted or block string as YAML does. Any other text is kept whole, with its colons and `#`. */
export function parseProse(source: string): string {
  const { node } = parseField(source);
  if (isScalar(node) && node.type !== 'PLAIN') return String(node.value).trim();
  return source
    .split('\n')
    .map((line) => line.trim())
    .join(' ')
    .trim();
}

/** Reads one word or path. A comment after it is dropped, and `1.10` stays text. */
export function parseWord(source: string): string {
  const { node } = parseField(source);
  if (!isScalar(node)) return source.trim();
  return node.value === null ? '' : (node.source ?? '').trim();
}

/** Parses the field as strict YAML, and returns its value or the syntax error. */
export function parseYaml(source: string): { value: Json } | { fault: string } {
  const { document, fault } = parseField(source);
  return fault ? { fault } : { value: document.toJS().value };
}

function parseField(source: string): { document: ReturnType<typeof parseDocument>; node: unknown; fault?: string } {
  const document = parseDocument(`value: ${source}`, { prettyErrors: false });
  const fault = [...document.errors, ...document.warnings][0]?.message;
  return { document, fault, node: fault ? undefined : document.get('value', true) };
}
