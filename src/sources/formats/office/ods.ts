import { checkPartCount, cleanText, unreadableError } from '../../document.ts';
import { openPackage } from './package.ts';
import { joinRuns, type Run } from './runs.ts';
import { createSheet, formatColumn, MAX_COLUMNS, RowCollector, type Sheet, type SheetCell } from './sheet.ts';
import { findChild, listChildren, listDescendants, parseCount, type XmlElement } from './xml.ts';

const SPACES = new Set(['s', 'tab', 'line-break']);

/** Reads an OpenDocument spreadsheet, which stores each value as it is displayed. */
export function readOds(bytes: Buffer): Sheet[] {
  const root = openPackage(bytes, 'OpenDocument spreadsheet');
  const manifest = root.open('META-INF/manifest.xml').read();
  if (listDescendants(manifest, 'encryption-data').length > 0) {
    throw unreadableError('the OpenDocument spreadsheet is protected by a password. Save a copy without one.');
  }
  const reader = new OdsReader();
  root.open('content.xml').read((element, ancestors) => reader.consume(element, ancestors));
  return reader.sheets;
}

class OdsReader {
  readonly sheets: Sheet[] = [];
  readonly #styles = new Map<string | undefined, XmlElement>();
  readonly #collector = new RowCollector();
  #sheet = createSheet('');
  #isColumnHidden: boolean[] = [];
  #rowCount = 0;

  consume(element: XmlElement, ancestors: XmlElement[]): boolean {
    const { name, attributes } = element;
    if (name === 'style') this.#styles.set(attributes.name ?? '', element);
    else if (name === 'table-column') this.#addColumns(element);
    else if (name === 'table-row') this.#addRows(element);
    else if (name === 'text-box' || name === 'custom-shape') {
      for (const line of listDescendants(element, 'p')) this.#sheet.textBoxes.push(joinRuns(this.#listRuns(line)));
    } else if (name === 'table') this.#endSheet(element, ancestors.at(-1));
    else return false;
    return true;
  }

  #endSheet({ attributes }: XmlElement, parent: XmlElement | undefined): void {
    const display = findChild(this.#styles.get(attributes['style-name']), 'table-properties')?.attributes.display;
    // A table anywhere else is a stored copy of data from another file.
    if (parent?.name === 'spreadsheet' && display !== 'false') {
      this.sheets.push({ ...this.#sheet, name: cleanText(attributes.name ?? '') });
    }
    this.#sheet = createSheet('');
    this.#isColumnHidden = [];
    this.#rowCount = 0;
  }

  #addColumns(column: XmlElement): void {
    const start = this.#isColumnHidden.length;
    const count = parseCount(column.attributes['number-columns-repeated'], 1);
    this.#isColumnHidden.length = Math.min(start + count, MAX_COLUMNS);
    this.#isColumnHidden.fill(isHidden(column), start);
  }

  #addRows(row: XmlElement): void {
    const first = this.#rowCount + 1;
    const cells = this.#readCells(row, first);
    this.#rowCount += parseCount(row.attributes['number-rows-repeated'], 1);
    checkPartCount(cells.length * (this.#rowCount + 1 - first), 'values');
    for (let number = first; cells.length > 0 && number <= this.#rowCount; number++) {
      this.#collector.add(this.#sheet, { number, cells, isHidden: isHidden(row) }, this.#isColumnHidden);
    }
  }

  #readCells(row: XmlElement, number: number): SheetCell[] {
    const cells: SheetCell[] = [];
    let end = 0;
    for (const element of listChildren(row)) {
      const { attributes } = element;
      const start = end;
      end = Math.min(start + parseCount(attributes['number-columns-repeated'], 1), MAX_COLUMNS);
      if (element.name !== 'table-cell') continue;
      const lines = listChildren(element, 'p').map((line) => joinRuns(this.#listRuns(line)));
      const stored = attributes.value ?? attributes['date-value'] ?? attributes['string-value'];
      const text = cleanText(lines.length > 0 ? lines.join(' ') : (stored ?? ''));
      if (attributes.formula && lines.length === 0 && stored === undefined) {
        this.#sheet.uncalculated.push(formatColumn(start) + number);
      }
      const columns = parseCount(attributes['number-columns-spanned'], 1);
      const rows = parseCount(attributes['number-rows-spanned'], 1);
      const span = columns * rows > 1 ? { columns, rows } : undefined;
      for (let column = start; text && column < end; column++) cells.push({ column, text, span });
    }
    return cells;
  }

  #listRuns(element: XmlElement): Run[] {
    const font = findChild(this.#styles.get(element.attributes['style-name']), 'text-properties')?.attributes ?? {};
    const isRaised = /^(?:super|[1-9])/.test(font['text-position'] ?? '');
    const isStruck = (font['text-line-through-style'] ?? 'none') !== 'none';
    return element.children.flatMap((child) => {
      if (typeof child === 'string') return { text: child, isRaised, isStruck };
      return SPACES.has(child.name) ? { text: ' ' } : this.#listRuns(child);
    });
  }
}

function isHidden({ attributes: { visibility = 'visible' } }: XmlElement): boolean {
  return visibility !== 'visible';
}
