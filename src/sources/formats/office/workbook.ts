import { type Block, type Document, type Paragraph, type Table, unreadableError } from '../../document.ts';
import { escapeCell, isFigure, isSectionRow, statesScale } from '../../tables/cells.ts';
import { checkTableSize, countHeaderRows } from '../../tables/table.ts';
import { readOds } from './ods.ts';
import { formatColumn, type Sheet, type SheetRow } from './sheet.ts';
import { fillGrid } from './sheet-grid.ts';
import { splitIntoRegions } from './sheet-regions.ts';
import { readXlsx } from './xlsx.ts';

const MAX_TITLE = 120;
const MAX_TITLES = 2;
/** Lines of text share a range in groups of this many, so that a citation stays near its cell. */
const LINES_PER_RANGE = 10;
const MAX_LISTED = 5;
const DEFAULT_NAME = /^(?:sheet|tabelle|feuil|hoja|foglio|blad) ?\d+$/i;

export function readWorkbook(bytes: Buffer, format: 'xlsx' | 'ods'): Sheet[] {
  return format === 'xlsx' ? readXlsx(bytes) : readOds(bytes);
}

/** Reads the visible sheets as tables and lines of text. */
export function readSpreadsheet(bytes: Buffer, format: 'xlsx' | 'ods'): Document {
  const sheets = readWorkbook(bytes, format);
  const warnings = sheets.flatMap(listWarnings);
  let cells = 0;
  const countCells = (table: Table): void => {
    cells += table.rows.length * (table.letters?.length ?? 0);
    checkTableSize(cells);
  };
  const blocks = sheets.flatMap((sheet) => convertSheet(sheet, countCells));
  if (blocks.length === 0) throw unreadableError(['its visible sheets are empty.', ...warnings].join(' '));
  return { blocks, warnings };
}

function convertSheet({ name, rows, hiddenRows, textBoxes }: Sheet, countCells: (table: Table) => void): Block[] {
  const location = { sheet: name };
  /** A scale that is stated above the first table holds for the later ones that state none. */
  let sheetScale: string | undefined;
  const blocks = splitIntoRegions(rows, hiddenRows).flatMap((region, index): Block[] => {
    if (region.rows.length < 2) return convertLines([...region.lines, ...region.rows], name);
    const lines = region.lines.map(joinCells);
    const firstTitle = Math.max(lines.findLastIndex((line) => !isTitle(line)) + 1, lines.length - MAX_TITLES);
    const table = buildTable(region.rows);
    countCells(table);
    const ownScale = [...lines, ...table.caption].findLast((line) => line.length <= MAX_TITLE && statesScale(line));
    if (index === 0) sheetScale = ownScale;
    const inherited = ownScale || table.header.flat().some(statesScale) ? undefined : sheetScale;
    const caption = [
      DEFAULT_NAME.test(name) ? '' : name,
      ...lines.slice(firstTitle),
      ...table.caption,
      inherited ?? '',
    ];
    return [
      ...convertLines(region.lines.slice(0, firstTitle), name),
      { ...table, caption: caption.filter(Boolean), location, ...(inherited && { scaleInferred: true }) },
    ];
  });
  return [...blocks, ...textBoxes.filter(Boolean).map((text): Block => ({ kind: 'paragraph', text, location }))];
}

function isTitle(line: string): boolean {
  return line.length <= MAX_TITLE && (!/[.!?]$/.test(line) || statesScale(line));
}

function joinCells({ cells }: SheetRow): string {
  return cells.map(({ text }) => text).join(' | ');
}

function convertLines(lines: SheetRow[], sheet: string): Paragraph[] {
  const paragraphs: Paragraph[] = [];
  for (let start = 0; start < lines.length; start += LINES_PER_RANGE) {
    const group = lines.slice(start, start + LINES_PER_RANGE);
    const first = formatColumn(Math.min(...group.map(({ cells }) => cells[0]?.column ?? 0))) + group[0]?.number;
    const last = formatColumn(Math.max(...group.map(({ cells }) => cells.at(-1)?.column ?? 0))) + group.at(-1)?.number;
    const location = { sheet, range: first === last ? first : `${first}:${last}` };
    for (const line of group) paragraphs.push({ kind: 'paragraph', text: joinCells(line), location });
  }
  return paragraphs;
}

function buildTable(rows: SheetRow[]): Table {
  const { columns, grid: shown } = fillGrid(rows);
  const grid = shown.map((row) => row.map(escapeCell));
  const height = measureHeader(grid);
  const top = grid.slice(0, height);
  return {
    kind: 'table',
    caption: top.filter(isSectionRow).map(([label = '']) => label),
    header: top.filter((row) => !isSectionRow(row)).map(spreadGroupNames),
    rows: grid.slice(height),
    origins: rows.slice(height).map(({ number }) => ({ number })),
    letters: columns.map(formatColumn),
  };
}

/** A row that names groups of columns has gaps or repeats a name, and the columns' own names follow below it. */
function measureHeader(grid: string[][]): number {
  const height = countHeaderRows(grid, 0);
  if (height === 0) return isNumberedHeader(grid[0] ?? []) ? 1 : 0;
  const [last = [], next = [], below = []] = grid.slice(height - 1, height + 2);
  const namesGroups = last.slice(1).some((name, at) => (name === '' || name === last[at]) && next[at + 1]);
  const namesColumns = !next.some(isFigure) && below.some((cell, at) => isFigure(cell) && next[at]);
  return namesGroups && namesColumns ? height + 1 : height;
}

/** Columns may be named by figures, as months or rates are. That shows as an empty corner, or as counting. */
function isNumberedHeader([label, ...names]: string[]): boolean {
  const counts = names.length > 2 && names.every((name, index) => Number(name) === Number(names[0]) + index);
  return counts || (label === '' && names.every(isFigure));
}

/** A name over a group of columns is often typed in the first alone. The group shows as names that repeat below it. */
function spreadGroupNames(row: string[], level: number, header: string[][]): string[] {
  const counts = new Map<string, number>();
  const below = header[level + 1] ?? [];
  for (const name of below) counts.set(name, (counts.get(name) ?? 0) + 1);
  let group = '';
  return row.map((name, column) => {
    const repeats = Boolean(below[column]) && (counts.get(below[column] ?? '') ?? 0) > 1;
    const spread = name || (repeats ? group : '');
    group = repeats ? spread : '';
    return spread;
  });
}

/** Says what a sheet holds that was not read. */
export function listWarnings({ name, hiddenRows, hiddenColumns, uncalculated }: Sheet): string[] {
  const columns = [...hiddenColumns].sort((a, b) => a - b).map(formatColumn);
  const faults: [places: (string | number)[], what: string, advice: string][] = [
    [[...hiddenRows], 'hidden rows, which were not read', 'Show them or delete them, and save the file.'],
    [columns, 'hidden columns, which were not read', 'Show them or delete them, and save the file.'],
    [
      uncalculated,
      'formulas with no stored result',
      'Open the file in a spreadsheet program, recalculate and save it.',
    ],
  ];
  return faults
    .filter(([places]) => places.length > 0)
    .map(([places, what, advice]) => {
      const more = places.length > MAX_LISTED ? ` and ${places.length - MAX_LISTED} more` : '';
      return `The sheet "${name}" has ${what}: ${places.slice(0, MAX_LISTED).join(', ')}${more}. ${advice}`;
    });
}
