import type { Pointer } from '../../boundary/claim.ts';
import { locateCell, type PassageTable, type TableRow } from '../../boundary/passage.ts';
import { isFigure } from '../../sources/tables/cells.ts';
import { splitAt } from '../../text/spans.ts';
import { normalizeText } from '../amount.ts';
import type { Place } from '../context.ts';
import { findQuotation } from './quotation.ts';

/** A cell that a pointer may mean, with the labels that tell it from the others. */
export interface CellPlace extends Place {
  row: string;
  column: string;
  /** How loosely the labels fit. It is 0 if they are as printed. */
  looseness: number;
}

const FOOTNOTE_MARKS = /(?:\s*(?:\(\w\)|\[\w\]|\(notes? \d+\)|[*†‡¹²³⁴⁵⁶⁷⁸⁹]),?)+\s*$/i;
const LEVEL_SEPARATOR = /\s[>›/|]\s|>/;

const toKey = (label: string): string => normalizeText(label.replaceAll('%', ' percent '));
const toBareKey = (label: string): string => toKey(label.replace(FOOTNOTE_MARKS, ''));

/** Finds the cells that fit a pointer's labels best. With no `row`, the row is the one that holds the quotation. */
export function findCells(pointer: Pointer, places: Place[]): CellPlace[] {
  const cells = places.flatMap((place) =>
    place.passage.table ? findInTable(pointer, place, place.passage.table) : findInFields(pointer, place),
  );
  const best = Math.min(...cells.map(({ looseness }) => looseness));
  return cells.filter(({ looseness }) => looseness === best);
}

function findInTable(
  { row: wantedRow, column: wanted, quote }: Pointer,
  place: Place,
  table: PassageTable,
): CellPlace[] {
  const quoted = wantedRow ? [] : findQuotation(quote ?? '', [place]).flatMap(({ spans = [] }) => spans.slice(0, 1));
  const holdsQuotation = (row: TableRow): boolean =>
    quoted.some(({ start }) => start >= row.start && start < locateCell(row, row.cells.length - 1).end);

  return table.rows.flatMap((row, index) => {
    const rowFit = wantedRow ? fitRow(wantedRow, row) : holdsQuotation(row) ? 0 : undefined;
    if (rowFit === undefined) return [];
    return row.cells.flatMap((text, column) => {
      const levels = listLevels(table, index, column);
      const columnFit = wanted ? fitColumn(wanted, levels) : 0;
      if (column === 0 || /^\p{Sc}?$/u.test(text) || columnFit === undefined) return [];
      const labels = { row: [row.section, row.cells[0]].filter(Boolean).join(' > '), column: levels.join(' > ') };
      return [{ ...place, spans: [locateCell(row, column)], ...labels, looseness: rowFit * 10 + columnFit }];
    });
  });
}

/** A record such as JSON has no table. Each of its lines is a label and a value, and is cited as a row. */
function findInFields({ row, column }: Pointer, place: Place): CellPlace[] {
  const { text } = place.passage;
  return splitAt(text, /\n/g).flatMap(({ start, end }) => {
    const label = /^(.{1,200}?): /.exec(text.slice(start, end))?.[1];
    if (!row || label === undefined || toKey(label) !== toKey(row)) return [];
    return [
      {
        ...place,
        spans: [{ start: start + label.length + 2, end }],
        row: label,
        column: '',
        looseness: column ? Infinity : 0,
      },
    ];
  });
}

function fitRow(wanted: string, { cells: [label = '', ...rest], section = '' }: TableRow): number | undefined {
  const levels = wanted.split(LEVEL_SEPARATOR);
  const namesSection = levels.length > 1 && ` ${toKey(section)} `.includes(` ${toBareKey(levels.at(-2) ?? '')} `);
  const fits = [
    wanted.trim() === label,
    toKey(wanted) === toKey(label) || toKey(wanted) === toKey(`${section} ${label}`),
    toBareKey(wanted) === toBareKey(label) || (namesSection && toBareKey(levels.at(-1) ?? '') === toBareKey(label)),
    // The section may be a heading that the reader did not take for one, and the label may not be in the first column.
    toBareKey(levels.at(-1) ?? '') === toBareKey(label) && section === '',
    rest.some((cell) => !isFigure(cell) && toKey(cell) === toKey(wanted)),
  ];
  const looseness = toKey(wanted) === '' ? -1 : fits.indexOf(true);
  return looseness < 0 ? undefined : looseness;
}

/** Lists the labels above a cell. A table may repeat its header further down, with other dates. */
function listLevels({ header, rows }: PassageTable, index: number, column: number): string[] {
  const body = rows.findIndex(({ cells }) => cells[0] && cells.some(isFigure));
  const top = [...header, ...rows.slice(0, Math.min(Math.max(body, 0), index)).map(({ cells }) => cells)];
  const namesYear = (cells: string[]): boolean => /\d{4}/.test(cells[column] ?? '');
  const restated = rows
    .slice(Math.max(body, 0), index)
    .findLast(({ cells }) => !cells[0] && !cells.some(isFigure) && namesYear(cells));
  const levels = restated ? [...top.filter((level) => !namesYear(level)), restated.cells] : top;
  return [...new Set(levels.map((level) => level[column] ?? ''))].filter(Boolean);
}

function fitColumn(wanted: string, levels: string[]): number | undefined {
  const words = new Set(toKey(levels.join(' ')).split(' '));
  const fits = [
    // Two headers may differ only in their footnote marks.
    /[*†‡]$/.test(wanted) && levels.includes(wanted),
    toKey(wanted) === toKey(levels.join(' ')),
    levels.some((level) => toKey(level) === toKey(wanted)),
    levels.some((level) => toBareKey(level) === toBareKey(wanted)),
    toBareKey(wanted)
      .split(' ')
      .every((word) => words.has(word)),
  ];
  const looseness = fits.indexOf(true);
  return looseness < 0 ? undefined : looseness;
}
