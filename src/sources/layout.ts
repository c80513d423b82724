import type { Block } from './document.ts';
import { isFigure, namesYear, statesScale } from './tables/cells.ts';
import { assignColumns, hasFigures } from './tables/columns.ts';
import { buildTables, type Cell } from './tables/table.ts';

/** A line of a PDF or of plain text, cut wherever it has a wide gap. */
export interface Line {
  cells: Cell[];
  /** Whether there is space above it. */
  spaced: boolean;
  /** Set on a heading. */
  level?: number;
}

const MAX_LABEL = 90;
const MAX_HEADER = 45;
const MAX_LABEL_LINES = 3;
/** A shorter line ended by choice, not at the margin. */
const FULL_LINE = 55;
/** The same in a narrow column, where the next line must show that the sentence goes on. */
const NARROW_LINE = 30;

/** Finds the tables and paragraphs in lines that have only their positions to show them. */
export function groupIntoBlocks(lines: Line[]): Block[] {
  const blocks: Block[] = [];
  /** The line above, if it is prose. */
  let above = '';
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index];
    if (!line) break;
    const end = findTableEnd(lines, index);
    if (end - index > 1) {
      const rows = lines.slice(index, end).map((row) => row.cells);
      for (const block of buildTables(assignColumns(rows))) blocks.push(block);
      index = end - 1;
      above = '';
      continue;
    }
    const text = line.cells.map((cell) => cell.text).join(isRow(line) ? ' | ' : ' ');
    const last = blocks.at(-1);
    const continues = !line.spaced && !isRow(line) && continuesLine(above, text);
    if (continues && last?.kind === 'paragraph' && last.level === line.level) last.text += ` ${text}`;
    else blocks.push({ kind: 'paragraph', text, level: line.level });
    above = isRow(line) ? '' : text;
  }
  return blocks;
}

/** Whether a line goes on from the one above. After a figure, only lower case shows that it is no new row. */
function continuesLine(above: string, text: string): boolean {
  if (above.length < NARROW_LINE || /^(?:[-*•▪◦]|\d+[.)]) |^[\w-]+: /.test(text)) return false;
  if (/^\p{Ll}/u.test(text)) return true;
  return above.length >= FULL_LINE && (above.endsWith('.') || !isFigure(above.slice(above.lastIndexOf(' ') + 1)));
}

function isRow({ cells }: Line): boolean {
  const isListItem = cells.length === 2 && /^(?:[^\p{L}\p{N}\p{Sc}]|\(?\w{1,2}[.)])$/u.test(cells[0]?.text ?? '');
  return cells.length > 1 && !isListItem;
}

/** Where the table that starts at `from` ends. Between its rows may stand a few labels without figures. */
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

/** "Year ended December 31," standing over the years, or a date over the names of the columns. */
function isSpanningHeader(line: Line, next: Line): boolean {
  const [cell] = line.cells;
  const [firstBelow] = next.cells;
  if (!cell || !firstBelow || !isRow(next) || line.level || statesScale(cell.text)) return false;
  if (cell.text.length >= MAX_HEADER) return false;
  if (/\b(?:ended|ending|as of)\b/i.test(cell.text)) return cell.start >= firstBelow.start;
  return namesYear(cell.text) && cell.start > firstBelow.start;
}
