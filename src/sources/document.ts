import { stripVTControlCharacters } from 'node:util';
import { BrieftreeError } from '../boundary/errors.ts';
import type { Box, Location } from '../boundary/passage.ts';
import { findDates, formatDate } from '../text/dates.ts';

/** What every format is read into, before it is cut into passages. */
export interface Document {
  /** Without one, the first heading is the title. Null says that there is none. */
  title?: string | null;
  /** YYYY-MM-DD. */
  date?: string;
  blocks: Block[];
  /** A sentence for each part that could not be read, which names the part and says what to do. */
  warnings?: string[];
}

export type Block = Paragraph | Table | Field;

interface Located {
  /** A block lies on one page, sheet or slide. Without a `section`, it takes the heading above it. */
  location?: Location;
}

export interface Paragraph extends Located {
  kind: 'paragraph';
  text: string;
  /** The level of a heading, where 1 is the highest. Other paragraphs have none. */
  level?: number;
  box?: Box;
}

/** Every row, in the header or below it, has the same number of cells. */
export interface Table extends Located {
  kind: 'table';
  caption: string[];
  header: string[][];
  rows: string[][];
  /** Where each of `rows` is, in the same order. */
  origins?: RowOrigin[];
  /** In a spreadsheet, the letter of each column. */
  letters?: string[];
  /** Set when the last line of the caption is a scale that was stated further up in the document. */
  scaleInferred?: true;
}

export interface RowOrigin {
  box?: Box;
  /** In a spreadsheet, the number of the row. */
  number?: number;
}

/** One value of a JSON document. */
export interface Field extends Located {
  kind: 'field';
  path: string[];
  text: string;
}

export const MAX_SOURCE_BYTES = 64 * 2 ** 20;

/** Lines, values and elements are limited because each takes far more memory than its bytes in the file. */
const MAX_PARTS = 2_000_000;

export function checkPartCount(count: number, parts: 'lines' | 'values' | 'elements'): void {
  if (count > MAX_PARTS)
    throw unreadableError(`it has more than ${MAX_PARTS.toLocaleString('en')} ${parts}. Split it.`);
}

/** Creates the error for a source that cannot be read. `parseSource` adds the source's name to the cause. */
export function unreadableError(cause: string): BrieftreeError {
  return new BrieftreeError('bad-source', cause);
}

/** Most text is printable ASCII with single spaces, and needs no cleaning. */
const PLAIN_LINE = /^(?! |.* (?: |$))[ -~]*$/;

/** Reduces text to one line, without colour codes, control characters or the invisible characters that split words. */
export function cleanText(text: string): string {
  if (PLAIN_LINE.test(text)) return text;
  return stripVTControlCharacters(text)
    .replace(/[\u00AD\u200B\uFEFF]/g, '')
    .replace(/[\s\p{Cc}]{2,}|[^\S ]|\p{Cc}/gu, ' ')
    .trim();
}

export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  // Cutting at a space leaves no part of a figure to be mistaken for the whole.
  const space = text.lastIndexOf(' ', length - 1);
  return `${text.slice(0, space > 0 ? space : length - 1)}…`;
}

/** Parses a date from metadata into YYYY-MM-DD. An ambiguous date such as 01/02/2024 gives undefined. */
export function parseMetadataDate(value: unknown): string | undefined {
  if (typeof value !== 'string' || value.length > 60) return undefined;
  const [date, other] = findDates(value.trim().replace(/^(?:D:)?(\d{4})-?(\d\d)-?(\d\d).*/, '$1-$2-$3'));
  if (!date?.year || !date.day) return undefined;
  const day = formatDate(date);
  const isAmbiguous = other?.start === date.start && formatDate(other) !== day;
  return !isAmbiguous && new Date(day).toJSON()?.startsWith(day) ? day : undefined;
}
