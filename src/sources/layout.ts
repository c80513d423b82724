import type { Box } from '../boundary/passage.ts';
import type { Block } from './document.ts';
import { isFigure, namesYear, statesScale } from './tables/cells.ts';
import { assignColumns, hasFigures } from './tables/columns.ts';
import { buildTables, type Cell } from './tables/table.ts';

/** A line of a PDF or of plain text, cut wherever it has a wide gap. */
export interface Line {
  cells: Cell[];
  /** Whether there is space above it. */
  spaced: boolean;
  /** The level of a heading. Other lines have none. */
  level?: number;
  box?: Box;
}

const MAX_LABEL = 90;
const MAX_HEADER = 45;
const MAX_LABEL_LINES = 3;
/** A line shorter than this was ended by its author, and was not wrapped at the margin. */
const FULL_LINE = 55;
/** A line this long may have wrapped in a narrow column, but only if the next line starts in lower case. */
const NARROW_LINE = 30;

/** Groups lines into tables and paragraphs, using only their text and positions. */
export function groupIntoBlocks(lines: Line[]): Block[] {
  const blocks: Block[] = [];
  /** The line above, if it is prose. */
  let above = '';
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index];
    if (!line) break;
    const end = findTableEnd(lines, index);
    if (end - index > 1) {
      const rows = lines.slice(index, end);
      const origins = line.box && rows.map(({ box }) => ({ box }));
      for (const block of buildTables(assignColumns(rows.map((row) => row.cells)), { origins })) blocks.push(block);
      index = end - 1;
      above = '';
      continue;
    }
    const text = line.cells.map((cell) => cell.text).join(isRow(line) ? ' | ' : ' ');
    const last = blocks.at(-1);
    const continues = !line.spaced && !isRow(line) && continuesLine(above, text);
    if (continues && last?.kind === 'paragraph' && last.level === line.level) {
      last.text += ` ${text}`;
      last.box &&= line.box ? mergeBoxes(last.box, line.box) : last.box;
    } else blocks.push({ kind: 'paragraph', text, level: line.level, box: line.box });
    above = isRow(line) ? '' : text;
  }
  return blocks;
}

function mergeBoxes(a: Box, b: Box): Box {
  return [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])];
}

/** Whether a line continues the one above. After a figure it may be a new row, unless it starts in lower case. */
function continuesLine(above: string, text: string): boolean {
  if (above.length < NARROW_LINE || /^(?:[-*•▪◦]|\d+[.)]) |^[\w-]+: /.test(text)) return false;
  if (/^\p{Ll}/u.test(text)) return true;
  return above.length >= FULL_LINE && (above.endsWith('.') || !isFigure(above.slice(above.lastIndexOf(' ') + 1)));
}

function isRow({ cells }: Line): boolean {
  const isListItem = cells.length === 2 && /^(?:[^\p{L}\p{N}\p{Sc}]|\(?\w{1,2}[.)])$/u.test(cells[0]?.text ?? '');
  return cells.length > 1 && !isListItem;
}

/** Finds the end of the table that starts at `from`. A few labels without figures may lie between its rows. */
function findTableEnd(lines: Line[], from: number): number {
  const [first, second] = [lines[from], lines[from + 1]];
  if (!first || !(isRow(first) || (second && isSpanningHeader(first, second)))) return from;
  let end = from + 1;
  let hasData = hasFigures(first.cells);
  for (let index = end; index - end <= MAX_LABEL_LINES; index++) {
    const line = lines[index];
    if (!line) break;
    if (isRow(line)) {
      const isNil = line.cells.slice(1).every(({ text }) => /^\p{Sc}? ?[—–-]?$/u.test(text));
      const startsAnother = (end - from > 1 || hasData) && !hasFigures(line.cells) && !isNil;
      if (startsAnother && lines.slice(end, index).some((label) => label.spaced)) break;
      end = index + 1;
      hasData ||= hasFigures(line.cells);
    } else if (line.level || line.cells.some(({ text }) => text.length > MAX_LABEL)) break;
    else if (hasData && line.spaced && line.cells.some(({ text }) => isScaleLine(text))) break;
  }
  return end;
}

function isScaleLine(text: string): boolean {
  return text.startsWith('(') && statesScale(text);
}

/** Whether a line is a header over several columns: "Year ended December 31," over years, or a date over names. */
function isSpanningHeader(line: Line, next: Line): boolean {
  const [cell] = line.cells;
  const [firstBelow] = next.cells;
  if (!cell || !firstBelow || !isRow(next) || line.level || statesScale(cell.text)) return false;
  if (cell.text.length >= MAX_HEADER) return false;
  if (/\b(?:ended|ending|as of)\b/i.test(cell.text)) return cell.start >= firstBelow.start;
  return namesYear(cell.text) && cell.start > firstBelow.start;
}
