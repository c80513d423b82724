import type { DateParts } from '../text/dates.ts';
import { filterWithinSpan, type Span, splitAt } from '../text/spans.ts';
import type { FiguresAndDates } from './figures.ts';

export interface Cell extends Span, FiguresAndDates {
  text: string;
}

/**
 * Splits a line into cells, or returns undefined if it is not a table row. A row either has bars or tabs, or is a label
 * followed only by figures or dates.
 */
export function splitIntoCells(text: string, line: Span, reading: FiguresAndDates): Cell[] | undefined {
  const words = text.slice(line.start, line.end);
  const spans = /[|\t]/.test(words)
    ? splitAt(words, /[|\t]/g).map(({ start, end }) => ({ start: line.start + start, end: line.start + end }))
    : splitAtSpaces(text, line, reading);
  if (spans && /^\|.*\|\s*$/.test(words) && !/ \| $|^ \|/.test(words)) spans.shift();
  return spans?.map((span) => ({
    ...span,
    text: text.slice(span.start, span.end).trim(),
    figures: filterWithinSpan(reading.figures, span),
    dates: filterWithinSpan(reading.dates, span),
  }));
}

function splitAtSpaces(text: string, line: Span, reading: FiguresAndDates): Span[] | undefined {
  const figures = filterWithinSpan(reading.figures, line).filter(({ spelled }) => !spelled);
  const values: Span[] = figures.length > 0 ? figures : filterWithinSpan(reading.dates, line);
  const cells: Span[] = [];
  let edge = line.end;
  for (const value of values.toReversed()) {
    if (!/^[\s,;$—–]*$/.test(text.slice(value.end, edge))) break;
    cells.push({ start: value.start, end: value.end });
    edge = value.start;
  }
  const label = text.slice(line.start, edge);
  const spaced =
    /\s\s$/.test(label.slice(-2)) ||
    (cells.length === 1 && /^[^:\d]{1,60}$/.test(label) && !/ (?:is|was|of|to|at|were|are|by) /.test(label));
  if (cells.length < (spaced && figures.length > 0 ? 1 : 2) || label.length > 120) return undefined;
  if (figures.some(({ start, currency }) => start < edge && currency)) return undefined;
  return [{ start: line.start, end: edge }, ...cells.reverse()];
}

interface Column {
  words: string;
  name: string;
  periods: DateParts[];
}

/**
 * Finds the header text and periods above a cell. A header row as wide as the cell's row is matched by position. Any
 * other is matched by order, provided that it has one date for each figure in the cell's row.
 */
export function findColumn(header: Cell[][], cell: { index: number; width: number; rank: number; of: number }): Column {
  const above = header.flatMap((row) => {
    if (row.length === cell.width) return row[cell.index] ?? [];
    const dated = row.filter(({ dates }) => dates.some(({ year }) => year));
    return (dated.length === cell.of && dated[cell.rank]) || [];
  });
  const words = above.map(({ text }) => text).join(' ');
  const dates = above.flatMap((each) => each.dates);
  const yearless = (dates.some(({ year }) => !year) ? dates : header.flat().flatMap((each) => each.dates)).filter(
    ({ year }) => !year,
  );
  const ending = new Set(yearless.map(({ month, day }) => `${month}-${day}`)).size === 1 ? yearless[0] : undefined;
  const periods = dates
    .filter(({ year }) => year)
    .map(({ year, month, day }) => (month ? { year, month, day } : { year, month: ending?.month, day: ending?.day }));
  return { words, name: above.at(-1)?.text ?? '', periods };
}
