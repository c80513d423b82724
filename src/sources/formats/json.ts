import { getErrorMessage } from '../../boundary/errors.ts';
import { isObject } from '../../boundary/json.ts';
import {
  checkPartCount,
  cleanText,
  type Document,
  type Field,
  parseMetadataDate,
  unreadableError,
} from '../document.ts';
import { readHtml } from './html.ts';

const MAX_DEPTH = 100;
const MARKUP = /<\/?(?:p|br|b|i|u|a|em|strong|span|div|ul|ol|li|h[1-6]|sup|sub|table)[\s/>]|&(?:[a-z]{2,8}|#\d+);/i;
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;

/** Reads JSON, or JSON Lines as a list. */
export function readJson(text: string): Document {
  checkValueCount(text);
  const value = parse(text);
  const blocks: Field[] = [];
  collectFields(value, [], blocks);
  if (!isObject(value)) return { blocks };
  const title = typeof value.title === 'string' ? cleanText(value.title) : undefined;
  return { title, date: parseMetadataDate(value.datePublished ?? value.date), blocks };
}

/**
 * Enforces the limit on values before parsing, by counting the commas outside strings and the records of JSON Lines.
 */
function checkValueCount(text: string): void {
  let inString = false;
  for (let at = 0, count = 1; at < text.length; at++) {
    const character = text[at];
    if (character === '\\') at++;
    else if (character === '"') inString = !inString;
    else if (!inString && (character === ',' || (character === '\n' && text[at + 1] === '{')))
      checkPartCount(++count, 'values');
  }
}

function parse(text: string): unknown {
  try {
    return parseKeepingDigits(text);
  } catch (wholeError) {
    const values: unknown[] = [];
    for (const [index, line] of text.split('\n').entries()) {
      try {
        if (line.trim()) values.push(parseKeepingDigits(line));
      } catch (error) {
        const cause = values.length > 0 ? `line ${index + 1}: ${getErrorMessage(error)}` : getErrorMessage(wholeError);
        throw unreadableError(
          `it is not valid JSON (${cleanText(cause)}). Correct it, or name it .txt to read it as text.`,
        );
      }
    }
    return values;
  }
}

/** Numbers are read as text, since a double would change 1.10 and any of more than 15 digits. */
function parseKeepingDigits(text: string): unknown {
  // The unchanged text is parsed first, so that an error names the position in the user's file.
  JSON.parse(text);
  let inString = false;
  const quoted = text.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' ? token : `"${token}"`;
  });
  return JSON.parse(quoted);
}

function collectFields(value: unknown, path: string[], fields: Field[]): void {
  if (path.length > MAX_DEPTH) throw unreadableError(`its JSON is nested more than ${MAX_DEPTH} deep. Flatten it.`);
  if (Array.isArray(value)) {
    for (const [index, inner] of value.entries()) collectFields(inner, [...path, `[${index}]`], fields);
  } else if (isObject(value)) {
    for (const [key, inner] of Object.entries(value)) collectFields(inner, [...path, cleanText(key)], fields);
  } else {
    const text = stripMarkup(String(value));
    if (text) fields.push({ kind: 'field', path, text });
  }
}

function stripMarkup(value: string): string {
  if (!MARKUP.test(value)) return cleanText(value);
  const lines = readHtml(value).blocks.flatMap((block) =>
    block.kind === 'table'
      ? [...block.caption, ...[...block.header, ...block.rows].map((row) => `${row.join(', ')};`)]
      : block.text,
  );
  return lines.join(' ');
}
