import { quoteFigure } from '../claimed-figures.ts';
import { readPassageFigures } from '../passage-figures.ts';
import type { SourceFigure } from '../source-figures.ts';
import { doubt, type Objection } from '../verdict.ts';
import { type FigureSubject, getAskedText } from './subjects.ts';

const LATEST = /\b(?:latest|most recent|newest)\b/i;
const EARLIER = /\b(?:before|prior|previous|preced\w+|earlier)\b/i;
const NOT_REPORTED = /forecast|guidance|outlook|project|budget|target/i;

/** The latest figure was asked for, and the same row has one for a later year. */
export function checkNotLatest(subject: FigureSubject): Objection | undefined {
  const { claimed, printed, place } = subject;
  const asked = getAskedText(subject);
  const year = getLatestYear(printed);
  if (!LATEST.test(asked) || EARLIER.test(asked) || year === 0 || !printed.row) return undefined;
  const hasLater = readPassageFigures(place.passage).some(
    (other) =>
      other.percent === printed.percent &&
      describeRow(other) === describeRow(printed) &&
      !NOT_REPORTED.test(other.subject) &&
      getLatestYear(other) > year,
  );
  return hasLater ? doubt(`${quoteFigure(claimed)} is for ${year}, but the latest was asked for.`) : undefined;
}

function getLatestYear({ periods }: SourceFigure): number {
  return Math.max(0, ...periods.map(({ year }) => year ?? 0));
}

/** Keys that differ only in their year count as one row. */
function describeRow({ row }: SourceFigure): string | undefined {
  return row && [row.heading, row.label, row.column].join('\n').replace(/\d{4}/g, '');
}
