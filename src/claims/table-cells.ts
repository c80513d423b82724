import { locateCell, type TableRow } from '../boundary/passage.ts';
import type { DateParts } from '../text/dates.ts';
import { filterWithinSpan, type Span } from '../text/spans.ts';
import type { FiguresAndDates } from './figures.ts';

export interface Cell extends Span, FiguresAndDates {
  text: string;
}

/** The cells of a row, each with the figures and dates that lie in it. */
export function readCells(row: TableRow, reading: FiguresAndDates): Cell[] {
  return row.cells.map((text, column) => {
    const span = locateCell(row, column);
    return {
      ...span,
      text,
      figures: filterWithinSpan(reading.figures, span),
      dates: filterWithinSpan(reading.dates, span),
    };
  });
}

interface Column {
  words: string;
  name: string;
  periods: DateParts[];
}

/** Finds the header text and periods above a column. A line such as "Year ended June 30," is a row of one cell. */
export function findColumn(header: Cell[][], index: number): Column {
  const above = header.flatMap((row) => row[index] ?? []);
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
