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

/** It looks back from the end. Looking forward from every mark would take quadratic time on a long run of them. */
const FOOTNOTE_MARKS = /$(?<=((?:\s*(?:\(\w\)|\[\w\]|\(notes? \d+\)|[*†‡¹²³⁴⁵⁶⁷⁸⁹]),?)+\s*))/i;
const LEVEL_SEPARATOR = /\s[>›/|]\s|>/;

const toKey = (label: string): string => normalizeText(label.replaceAll('%', ' percent '));
const toBareKey = (label: string): string =>
  toKey(label.slice(0, label.length - (FOOTNOTE_MARKS.exec(label)?.[1]?.length ?? 0)));

/** A label of a pointer, with the forms in which it is compared. */
interface Label {
  text: string;
  key: string;
  bareKey: string;
  /** The bare key of each level of a label such as "Diluted > Net income". */
  levels: string[];
}

interface Wanted {
  row?: Label;
  column?: Label;
  quote?: string | null;
}

function readLabel(text?: string | null): Label | undefined {
  if (!text) return undefined;
  return { text, key: toKey(text), bareKey: toBareKey(text), levels: text.split(LEVEL_SEPARATOR).map(toBareKey) };
}

/** Finds the cells that fit a pointer's labels best. With no `row`, the row is the one that holds the quotation. */
export function findCells({ row, column, quote }: Pointer, places: Place[]): CellPlace[] {
  const wanted = { row: readLabel(row), column: readLabel(column), quote };
  const cells = places.flatMap((place) =>
    place.passage.table ? findInTable(wanted, place, place.passage.table) : findInFields(wanted, place),
  );
  const best = cells.reduce((least, { looseness }) => Math.min(least, looseness), Infinity);
  return cells.filter(({ looseness }) => looseness === best);
}

function findInTable(
  { row: wantedRow, column: wanted, quote }: Wanted,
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
function findInFields({ row, column }: Wanted, place: Place): CellPlace[] {
  const { text } = place.passage;
  return splitAt(text, /\n/g).flatMap(({ start, end }) => {
    const label = /^(.{1,200}?): /.exec(text.slice(start, end))?.[1];
    if (!row || label === undefined || toKey(label) !== row.key) return [];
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

function fitRow(wanted: Label, { cells: [label = '', ...rest], section = '' }: TableRow): number | undefined {
  const { levels } = wanted;
  const namesSection = levels.length > 1 && ` ${toKey(section)} `.includes(` ${levels.at(-2)} `);
  const fits = [
    wanted.text.trim() === label,
    wanted.key === toKey(label) || wanted.key === toKey(`${section} ${label}`),
    wanted.bareKey === toBareKey(label) || (namesSection && levels.at(-1) === toBareKey(label)),
    // The section may be a heading that the reader did not take for one, and the label may not be in the first column.
    levels.at(-1) === toBareKey(label) && section === '',
    rest.some((cell) => !isFigure(cell) && toKey(cell) === wanted.key),
  ];
  const looseness = wanted.key === '' ? -1 : fits.indexOf(true);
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

function fitColumn(wanted: Label, levels: string[]): number | undefined {
  const words = new Set(toKey(levels.join(' ')).split(' '));
  const fits = [
    // Two headers may differ only in their footnote marks.
    /[*†‡]$/.test(wanted.text) && levels.includes(wanted.text),
    wanted.key === toKey(levels.join(' ')),
    levels.some((level) => toKey(level) === wanted.key),
    levels.some((level) => toBareKey(level) === wanted.bareKey),
    wanted.bareKey.split(' ').every((word) => words.has(word)),
  ];
  const looseness = fits.indexOf(true);
  return looseness < 0 ? undefined : looseness;
}
