/** Where something is in its source. It has whichever keys apply to the source's format. */
export interface Location {
  /** The position of the page in the file, from 1. */
  page?: number;
  /** The number that the document itself gives the page, where that differs: "iv", "F-12". */
  pageLabel?: string;
  /** The nearest heading or bookmark above it. */
  section?: string;
  sheet?: string;
  /** Cells of the sheet, such as `A4:D20`. */
  range?: string;
  /** The position of the slide in the deck, from 1. */
  slide?: number;
  /** The file name of the email attachment that the other keys are about. */
  attachment?: string;
  /** Set when the text was read from an image, so that its digits may be wrong. */
  ocr?: true;
}

/** A rectangle on a page as it is displayed, in fractions of the page's size from its top left corner. */
export type Box = [left: number, top: number, right: number, bottom: number];

/** An addressable piece of a source. */
export interface Passage {
  /** `p` and eight hex digits, derived from the text. */
  id: string;
  /** The rendering that a model is shown. A table row is one line, with ` | ` between its cells. */
  text: string;
  /** Row labels, JSON key paths or headings, for ranking. */
  labels?: string[];
  /** Where it starts. Only a passage that was stored in format 1 has none. */
  location?: Location;
  /** Set when the passage is a table, or some rows of one. */
  table?: PassageTable;
  /** Finer locations within the passage, in the order of its text. */
  marks?: Mark[];
}

/** The place in the source of one line of a passage. */
export interface Mark {
  /** The offset of the line in the passage's text. */
  start: number;
  /** Set where a new section begins. */
  section?: string;
  box?: Box;
}

/** The cells of a passage. Every row, in the header or below it, has the same number, and the first is its label. */
export interface PassageTable {
  /** The lines above the header: titles, and any statement of the scale. */
  caption: string[];
  /** The levels of a stacked header, from the top. A cell that spans columns stands in each of them. */
  header: string[][];
  rows: TableRow[];
  /** What the caption says to multiply its figures by, such as 1,000,000. */
  scale?: number;
  /** Set when the scale is not the table's own, but was stated further up in the document. */
  scaleInferred?: true;
  /** The currency that the caption names: an ISO code, or a sign such as `$` that several share. */
  currency?: string;
  /** In a spreadsheet, the letter of each column. */
  letters?: string[];
}

export interface TableRow {
  /** The offset of the row in the passage's text. */
  start: number;
  cells: string[];
  /** The label of the section row that it stands under, such as "Earnings per share:". */
  section?: string;
  /** In a spreadsheet, the number of the row. */
  number?: number;
}

export const CELL_SEPARATOR = ' | ';

/** The rows of a table's header, with their offsets in the passage's text. */
export function listHeaderRows({ caption, header }: PassageTable): TableRow[] {
  let next = caption.reduce((offset, line) => offset + line.length + 1, 0);
  return header.map((cells) => {
    const start = next;
    next += cells.join(CELL_SEPARATOR).length + 1;
    return { start, cells };
  });
}

/** The offsets of a cell in its passage's text. */
export function locateCell({ start, cells }: TableRow, column: number): { start: number; end: number } {
  const from = cells.slice(0, column).reduce((offset, cell) => offset + cell.length + CELL_SEPARATOR.length, start);
  return { start: from, end: from + (cells[column]?.length ?? 0) };
}

/** The location of the text at an offset: the passage's own, narrowed to the section or the spreadsheet cell there. */
export function locateOffset({ location = {}, marks = [], table }: Passage, offset: number): Location {
  const section = marks.findLast((mark) => mark.section && mark.start <= offset)?.section;
  const row = table?.rows.findLast(({ start }) => start <= offset);
  const column = row?.cells.findLastIndex((_cell, index) => locateCell(row, index).start <= offset) ?? -1;
  const letter = table?.letters?.[column];
  return { ...location, ...(section && { section }), ...(letter && row?.number && { range: letter + row.number }) };
}
