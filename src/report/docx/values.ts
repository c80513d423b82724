// Renders what an agent returned under a contract of the user's own.
import { Paragraph, type ParagraphChild, TextRun } from 'docx';
import type { Token } from 'markdown-it';
import { isObject, type Json } from '../../boundary/json.ts';
import { formatHeading } from '../html/labels.ts';
import { parseModelText } from '../html/model-text.ts';
import { RUNTIME_FIELDS } from '../markdown.ts';
import { createTable, type TableContent } from './table.ts';
import { createBullet, createParagraph, createRun, createSubheading, type DocumentBlock } from './text.ts';

/** Renders text as paragraphs, and anything else as lists. */
export function renderValue(value: Json): DocumentBlock[] {
  if (typeof value === 'string') return renderText(value);
  if (!isObject(value)) return renderList(value, 0);
  const fields = Object.entries(value).filter(([key]) => !RUNTIME_FIELDS.has(key));
  return fields.length === 1
    ? fields.flatMap(([, field]) => renderValue(field))
    : renderList(Object.fromEntries(fields), 0);
}

function renderList(value: Json, level: number): Paragraph[] {
  if (value === null || typeof value !== 'object') return [createBullet([createRun(String(value ?? 'none'))], level)];
  if (Array.isArray(value)) {
    return value.flatMap((element) => {
      // An object in a list is headed by its first field.
      if (!isObject(element)) return renderList(element, level);
      return Object.entries(element).flatMap(([key, field], index) =>
        renderList({ [key]: field }, index > 0 ? level + 1 : level),
      );
    });
  }
  return Object.entries(value).flatMap(([key, field]) => {
    const label = createRun(`${formatHeading(key)}: `, { bold: true });
    const inner = typeof field === 'object' && field !== null ? renderList(field, level + 1) : [];
    const text = inner.length > 0 ? '' : typeof field === 'object' ? 'none' : String(field);
    return [createBullet([label, createRun(text)], level), ...inner];
  });
}

/** Keeps the headings, lists, tables and emphasis of a model's Markdown. */
function renderText(text: string): DocumentBlock[] {
  const tokens = parseModelText(text);
  if (!tokens) return [createParagraph(text)];
  const blocks: DocumentBlock[] = [];
  let rows: Token[][] = [];
  let depth = 0;
  for (const [index, token] of tokens.entries()) {
    const opener = tokens[index - 1]?.tag ?? '';
    if (token.tag === 'li') depth += token.nesting;
    else if (token.type === 'tr_open') rows.push([]);
    else if (token.type === 'table_close') {
      blocks.push(...renderTable(rows));
      rows = [];
    } else if (token.type === 'fence')
      blocks.push(...token.content.split('\n').map((line) => createParagraph(line, 'TableText')));
    else if (token.type !== 'inline') continue;
    else if (rows.length > 0) rows.at(-1)?.push(token);
    else if (/^h\d$/.test(opener)) blocks.push(createSubheading(readPlainText(token)));
    else if (depth > 0) blocks.push(createBullet(renderInline(token), depth - 1));
    else blocks.push(new Paragraph({ style: 'Normal', children: renderInline(token) }));
  }
  return blocks;
}

function renderTable([header = [], ...body]: Token[][]): DocumentBlock[] {
  const columns = header.map((cell) => ({ heading: readPlainText(cell), weight: 1 }));
  const rows = body.map((cells) => cells.map((cell): TableContent => ({ children: renderInline(cell) })));
  return [createTable(columns, rows), createParagraph('', 'TableNote')];
}

function readPlainText({ children }: Token): string {
  return (children ?? []).map(({ content }) => content).join('');
}

function renderInline({ children }: Token): ParagraphChild[] {
  const open = { strong: 0, em: 0 };
  return (children ?? []).flatMap(({ tag, nesting, content }) => {
    if (tag === 'strong' || tag === 'em') open[tag] += nesting;
    if (tag === 'br') return new TextRun({ break: 1 });
    return content ? createRun(content, { bold: open.strong > 0, italics: open.em > 0 }) : [];
  });
}
