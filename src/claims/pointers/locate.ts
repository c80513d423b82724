import type { Pointer } from '../../boundary/claim.ts';
import type { Span } from '../../text/spans.ts';
import { type ClaimContext, listPlaces, type Place } from '../context.ts';
import { readPassageFigures } from '../passage-figures.ts';
import type { SourceFigure } from '../source-figures.ts';
import { type Fault, refuse } from '../verdict.ts';
import { type CellPlace, findCells } from './cell.ts';
import { findQuotation, splitQuotation } from './quotation.ts';

/** The place that a pointer leads to, and the keys of the pointer that led there. */
export interface Located extends Place {
  pointer: Pointer;
}

const MAX_CHOICES = 8;
const MAX_LENGTH = 4000;
const MAX_QUOTATION_PARTS = 20;

/**
 * Follows a pointer. If the cited passage does not have the place, it is looked for in the rest of that source, and
 * then in the other sources.
 */
export function locatePointer(pointer: Pointer, { cited, sources = [] }: ClaimContext): Located | Fault {
  const tooLong = checkLength(pointer);
  if (tooLong) return tooLong;

  const own = [...new Set(cited.map(({ source }) => source))];
  const searchWidening = <T>(find: (places: Place[]) => T[]): T[] => {
    for (const list of [() => cited, () => own.flatMap(listPlaces), () => sources.flatMap(listPlaces)]) {
      const found = find(list());
      if (found.length > 0) return found;
    }
    return [];
  };

  const { quote, row, column } = pointer;
  const cells = row || column ? searchWidening((places) => findCells(pointer, places)) : [];
  const [cell] = cells;
  if (cell && readAlike(cells)) return { ...cell, pointer: row ? { row, column } : { quote, column } };

  // A quotation stands in for labels that lead nowhere, as in a table that was read as lines of text.
  const quoted = quote ? searchWidening((places) => findQuotation(quote, places)) : [];
  const [first] = quoted;
  if (first && readAlike(quoted)) return { ...first, pointer: { quote: quoteSource(first) } };

  if (cell) return { rule: 'cell', ...refuse(explainAmbiguousCell(cells)) };
  if (row || !quote) return { rule: 'cell', ...refuse(explainMissingCell(pointer, searchWidening)) };
  const reason = first
    ? 'The quotation fits several places, which have different figures. Quote more of the words around it.'
    : 'The quotation is not in the source. Copy the words exactly as they stand.';
  return { rule: 'quote', ...refuse(reason) };
}

function checkLength({ quote, row, column }: Pointer): Fault | undefined {
  if ([row, column].some((label) => label && label.length > MAX_LENGTH))
    return { rule: 'cell', ...refuse(`A label is over ${MAX_LENGTH} characters. Copy only the label, as printed.`) };
  if (!quote) return undefined;
  const excess =
    quote.length > MAX_LENGTH
      ? `is over ${MAX_LENGTH} characters`
      : splitQuotation(quote).length > MAX_QUOTATION_PARTS && `has more than ${MAX_QUOTATION_PARTS} parts`;
  if (!excess) return undefined;
  return { rule: 'quote', ...refuse(`The quotation ${excess}. Quote only the words that carry the answer.`) };
}

/** Lists the figures at a place. A figure that a quotation cuts is taken whole. */
export function readPlaceFigures({ passage, spans }: Place): SourceFigure[] {
  const overlaps = (figure: Span): boolean =>
    !spans || spans.some(({ start, end }) => figure.end > start && figure.start < end);
  return readPassageFigures(passage).filter((figure) => overlaps(figure) && (spans || !figure.nil));
}

/** Places that all say the same are as good as one. */
function readAlike(places: Place[]): boolean {
  const describe = (place: Place): string => {
    const figures = readPlaceFigures(place).map(({ digits, minus, percent }) => [digits, minus, percent]);
    return figures.length > 0 ? JSON.stringify(figures) : quoteSource(place).toLowerCase().replace(/\P{L}/gu, '');
  };
  return places.length === 1 || new Set(places.map(describe)).size === 1;
}

/** Returns the source's own words at a place, widened to whole figures. */
function quoteSource(place: Place): string {
  const figures = readPlaceFigures(place);
  const widen = ({ start, end }: Span): string => {
    const cut = figures.filter((figure) => figure.end > start && figure.start < end);
    return place.passage.text.slice(
      Math.min(start, cut[0]?.start ?? start),
      Math.max(end, ...cut.map((one) => one.end)),
    );
  };
  return (place.spans ?? []).map(widen).join(' … ');
}

function explainAmbiguousCell(cells: CellPlace[]): string {
  const passages = new Set(cells.map(({ passage }) => passage));
  const choices = cells.map(
    ({ row, column, passage }) => `row "${row}", column "${column}"${passages.size > 1 ? ` in ${passage.id}` : ''}`,
  );
  const distinct = [...new Set(choices)];
  if (distinct.length === 1)
    return `Several cells have ${distinct[0]}. Leave out the row, and give the column with a quotation of the row's label and figures.`;
  return `The labels fit several cells. Name one of: ${distinct.slice(0, MAX_CHOICES).join('; ')}.`;
}

function explainMissingCell(
  { row, column }: Pointer,
  searchWidening: (find: (places: Place[]) => CellPlace[]) => CellPlace[],
): string {
  if (!row) return 'A cell needs its row as well as its column.';
  const inRow = searchWidening((places) => findCells({ row }, places));
  if (inRow.length === 0)
    return `No table has a row "${row}" with a value. Copy the label as printed, or give a quotation instead.`;
  const columns = [...new Set(inRow.map((cell) => `"${cell.column}"`))].slice(0, MAX_CHOICES);
  return `The row "${row}" has nothing in a column "${column}". Its columns are ${columns.join(', ')}.`;
}
