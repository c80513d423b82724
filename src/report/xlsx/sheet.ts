import { type Cell, type CellStyle, colToLetter, type WriteSheet } from 'hucre/xlsx';
import { COLOURS, toXmlText } from '../office.ts';

export type SheetCell = Partial<Cell>;

interface TableOptions {
  name: string;
  headings: SheetCell[];
  widths: number[];
  rows: SheetCell[][];
  frozenColumns: number;
}

/** Excel takes a file for damaged if a cell has more characters, or a sheet more links, than these. */
const MAX_TEXT = 32_767;
const MAX_LINKS = 65_530;

/** The most that Excel allows, in points. */
const MAX_HEIGHT = 409;
/** What a column loses to its indent and margins, in characters. */
const PADDING = 3;
/** About this many characters are legible across a printed page. */
const PAGE_WIDTH = 260;

const RULE = { bottom: { style: 'thin', color: { rgb: COLOURS.rule } } } as const;

export const FONT = { name: 'Calibri', size: 11 };
export const QUIET: CellStyle = { font: { ...FONT, color: { rgb: COLOURS.quiet } } };
export const LINK: CellStyle = { font: { ...FONT, underline: true, color: { rgb: COLOURS.accent } } };

/** Creates a cell that holds text, whatever the text looks like. */
export function createTextCell(text: string, style: CellStyle = {}): SheetCell {
  const value = toXmlText(text).slice(0, MAX_TEXT);
  return {
    value,
    // The library would write "#N/A" as an error.
    ...(value.startsWith('#') && { richText: [{ text: value }] }),
    style: {
      ...style,
      // Without the format for text, editing the cell would turn it into a formula.
      ...(/^\s*[=+\-@]/.test(value) && { numFmt: '@' }),
      alignment: { horizontal: 'left', wrapText: true, ...style.alignment },
    },
  };
}

export function createHeading(text: string, horizontal: 'left' | 'right' = 'left'): SheetCell {
  return createTextCell(text, {
    font: { ...FONT, bold: true, color: { rgb: 'FFFFFF' } },
    fill: createFill(COLOURS.accent),
    alignment: { horizontal },
  });
}

export function createFill(rgb: string): CellStyle['fill'] {
  return { type: 'pattern', pattern: 'solid', fgColor: { rgb } };
}

export function createLink(sheet: string, row: number): SheetCell['hyperlink'] {
  return { target: '', location: `${sheet}!A${row}` };
}

/** A row with one cell is merged across the sheet. */
export function buildSheet(name: string, widths: number[], rows: SheetCell[][]): WriteSheet {
  const cells = new Map<string, SheetCell>();
  let links = 0;
  for (const [row, line] of rows.entries()) {
    for (const [column, cell] of line.entries()) {
      // LibreOffice applies an indent on the right to only some of a column's numbers.
      const indent = cell.style?.alignment?.horizontal === 'right' ? 0 : 1;
      const alignment = { ...cell.style?.alignment, indent, vertical: 'center' as const };
      const hyperlink = cell.hyperlink && ++links <= MAX_LINKS ? cell.hyperlink : undefined;
      cells.set(`${row},${column}`, { ...cell, hyperlink, style: { ...cell.style, alignment } });
    }
  }
  return {
    name,
    cells,
    rows: rows.map((line) => line.map(() => null)),
    columns: widths.map((width) => ({ width })),
    rowDefs: new Map(rows.map((line, row) => [row, { height: measureRow(line, widths) }])),
    merges: rows.flatMap((line, row) =>
      line.length === 1 ? { startRow: row, endRow: row, startCol: 0, endCol: widths.length - 1 } : [],
    ),
    view: { showGridLines: false },
    pageSetup: {
      orientation: 'landscape',
      margins: { left: 0.4, right: 0.4, top: 0.5, bottom: 0.7 },
      fitToPage: true,
      fitToWidth: Math.ceil(sum(widths) / PAGE_WIDTH),
      fitToHeight: 0,
    },
    headerFooter: { oddFooter: '&L&A&RPage &P of &N' },
  };
}

/** Builds a sheet that is one table, whose header stays in view and can filter. */
export function buildTableSheet({ name, headings, widths, rows, frozenColumns }: TableOptions): WriteSheet {
  const ruled = rows.map((line) => line.map((cell) => ({ ...cell, style: { ...cell.style, border: RULE } })));
  const sheet = buildSheet(name, widths, [headings, ...ruled]);
  // The filter's buttons sit below the headings.
  sheet.rowDefs?.set(0, { height: measureRow(headings, widths) + 16 });
  return {
    ...sheet,
    freezePane: { rows: 1, columns: frozenColumns },
    autoFilter: { range: `A1:${colToLetter(headings.length - 1)}${rows.length + 1}` },
    pageSetup: { ...sheet.pageSetup, printTitlesRow: '$1:$1', printTitlesColumn: '$A:$A' },
  };
}

/** Chooses a column's width, in characters, for the longest of its lines. */
export function fitWidth(texts: string[], min: number, max: number): number {
  const lines = texts.flatMap((text) => text.split('\n'));
  const widest = lines.reduce((most, line) => Math.max(most, measureText(line) + PADDING), min);
  return Math.min(Math.ceil(widest), max);
}

/** Estimates the height of a row's wrapped text in points, because not every program fits rows when it opens a file. */
function measureRow(cells: SheetCell[], widths: number[]): number {
  const heights = cells.map(({ value, style }, column) => {
    const room = (cells.length === 1 ? sum(widths) : (widths[column] ?? 0)) - PADDING;
    const lines =
      typeof value === 'string' ? value.split('\n').map((line) => Math.ceil(measureText(line) / room) || 1) : [1];
    return sum(lines) * (style?.font?.size ?? FONT.size) * 1.35;
  });
  return Math.min(Math.ceil(Math.max(8, ...heights)) + 7, MAX_HEIGHT);
}

/** Chinese, Japanese and Korean characters are twice as wide as others. */
function measureText(line: string): number {
  return 1.05 * (line.length + (line.match(/[\u2E80-\uD7AF\uFF00-\uFF60]/g)?.length ?? 0));
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
