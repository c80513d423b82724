import { cleanText } from '../../document.ts';
import { formatCellNumber } from './cell-format.ts';
import { readShapeText } from './drawing.ts';
import { openPackage, type Part } from './package.ts';
import { joinRuns } from './runs.ts';
import {
  createSheet,
  formatColumn,
  MAX_COLUMNS,
  parseAddress,
  RowCollector,
  type Sheet,
  type SheetCell,
} from './sheet.ts';
import { readNumberFormats } from './xlsx-formats.ts';
import {
  findChild,
  findValue,
  getText,
  isTrue,
  listChildren,
  listDescendants,
  parseCount,
  readSwitch,
  type XmlElement,
} from './xml.ts';

/** What the sheets of one workbook share. */
interface Shared {
  strings: string[];
  /** The number format of each style. */
  formats: (string | undefined)[];
  is1904: boolean;
  /** Set by programs that write formulas without calculating them. */
  calculatesOnLoad: boolean;
  collector: RowCollector;
}

interface Formula {
  cell: SheetCell;
  address: string;
  stored: string | undefined;
}

const DAYS_FROM_1900_TO_1970 = 25_569;
const MS_PER_DAY = 86_400_000;

export function readXlsx(bytes: Buffer): Sheet[] {
  const main = openPackage(bytes, 'Excel file').openMain();
  const workbook = main.read();
  const shared: Shared = {
    strings: readSharedStrings(main.findRelated('sharedStrings')),
    formats: readNumberFormats(main.findRelated('styles')?.read()),
    is1904: isTrue(findChild(workbook, 'workbookPr')?.attributes.date1904),
    calculatesOnLoad: isTrue(findChild(workbook, 'calcPr')?.attributes.fullCalcOnLoad),
    collector: new RowCollector(),
  };
  return listChildren(findChild(workbook, 'sheets'))
    .filter(({ attributes: { state = 'visible' } }) => state === 'visible')
    .map(({ attributes: { id, name = '' } }) => readSheet(main.follow(id), cleanText(name), shared));
}

function readSharedStrings(part: Part | undefined): string[] {
  const strings: string[] = [];
  part?.read((element) => element.name === 'si' && strings.push(readRichText(element)) > 0);
  return strings;
}

function readRichText(holder: XmlElement | undefined): string {
  const runs = [holder, ...listChildren(holder, 'r')].map((run) => ({
    text: unescapeText(getText(findChild(run, 't'))),
    isRaised: findValue(run, 'rPr', 'vertAlign') === 'superscript',
    isStruck: readSwitch(findChild(run, 'rPr'), 'strike'),
  }));
  return joinRuns(runs);
}

/** Excel writes a carriage return as `_x000D_`. */
function unescapeText(text: string): string {
  return text.replace(/_x([\dA-F]{4})_/gi, (_escape, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

function readSheet(part: Part, name: string, shared: Shared): Sheet {
  const sheet = createSheet(name);
  const isColumnHidden: boolean[] = Array(MAX_COLUMNS).fill(false);
  const formulas: Formula[] = [];
  let number = 0;
  const root = part.read((element, ancestors) => {
    const { r, hidden, min, max } = element.attributes;
    if (element.name === 'col' && isTrue(hidden)) isColumnHidden.fill(true, parseCount(min, 1) - 1, parseCount(max, 0));
    if (element.name !== 'row' || ancestors.at(-1)?.name !== 'sheetData') return false;
    number = parseCount(r, number + 1);
    const cells = readCells(element, number, shared, formulas);
    shared.collector.add(sheet, { number, cells, isHidden: isTrue(hidden) }, isColumnHidden);
    return true;
  });
  removeUncalculated(sheet, formulas, shared);
  applyMerges(sheet, listChildren(findChild(root, 'mergeCells')));
  const shapes = part.listRelated('drawing').flatMap((drawing) => listDescendants(drawing.read(), 'sp'));
  sheet.textBoxes = shapes.flatMap(readShapeText).map(({ text }) => text);
  return sheet;
}

/** Returns the cells of a row that show something, and adds its formulas to `formulas`. */
function readCells(row: XmlElement, number: number, shared: Shared, formulas: Formula[]): SheetCell[] {
  let column = -1;
  return listChildren(row, 'c').flatMap((element) => {
    column = parseAddress(element.attributes.r)?.column ?? column + 1;
    const cell = { column, text: displayCell(element, shared) };
    if (findChild(element, 'f')) {
      // A formula that gives text may rightly give none.
      const stored = getText(findChild(element, 'v')) || (element.attributes.t === 'str' ? '' : undefined);
      formulas.push({ cell, address: formatColumn(column) + number, stored });
    }
    return cell.text ? cell : [];
  });
}

function displayCell(cell: XmlElement, { strings, formats, is1904 }: Shared): string {
  const stored = getText(findChild(cell, 'v'));
  const pattern = formats[parseCount(cell.attributes.s, 0)];
  switch (cell.attributes.t ?? 'n') {
    case 'n':
      return formatCellNumber(stored, pattern, is1904);
    case 's':
      return strings[parseCount(stored.trim(), -1)] ?? '';
    case 'inlineStr':
      return readRichText(findChild(cell, 'is'));
    case 'b':
      return stored && (isTrue(stored) ? 'TRUE' : 'FALSE');
    case 'd': {
      const days = Date.parse(stored.replace(/(?<=T[\d:.]{5,20})$/, 'Z')) / MS_PER_DAY + DAYS_FROM_1900_TO_1970;
      return Number.isNaN(days) || !pattern ? cleanText(stored) : formatCellNumber(String(days), pattern);
    }
    default:
      return cleanText(unescapeText(stored));
  }
}

/** Some programs that cannot calculate store no result, and others store 0 for every formula. */
function removeUncalculated(sheet: Sheet, formulas: Formula[], { calculatesOnLoad }: Shared): void {
  const areZerosFalse = calculatesOnLoad && formulas.every(({ stored = '0' }) => stored === '0');
  const missing = formulas.filter(({ stored }) => areZerosFalse || stored === undefined);
  if (missing.length === 0) return;
  sheet.uncalculated = missing.map(({ address }) => address);
  const removed = new Set(missing.map(({ cell }) => cell));
  for (const row of sheet.rows) row.cells = row.cells.filter((cell) => !removed.has(cell));
  sheet.rows = sheet.rows.filter(({ cells }) => cells.length > 0);
}

function applyMerges({ rows }: Sheet, merges: XmlElement[]): void {
  if (merges.length === 0) return;
  const spans = new Map<number, SheetCell['span']>();
  for (const { attributes } of merges) {
    const [from, to] = (attributes.ref ?? '').split(':').map(parseAddress);
    if (!from || !to) continue;
    spans.set(from.row * MAX_COLUMNS + from.column, {
      columns: to.column - from.column + 1,
      rows: to.row - from.row + 1,
    });
  }
  for (const { number, cells } of rows) {
    for (const cell of cells) cell.span = spans.get(number * MAX_COLUMNS + cell.column);
  }
}
