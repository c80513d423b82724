import { quoteFigure } from '../claimed-figures.ts';
import { readPassageFigures } from '../passage-figures.ts';
import { doubt, type Objection } from '../verdict.ts';
import { findBetterRow, findBetterSectionOrColumn, TOTAL } from '../wording.ts';
import { type FigureSubject, getAskedText } from './subjects.ts';

/** The figure's row, section or column looks like something else than what the statement or the question names. */
export function checkOtherRow(subject: FigureSubject): Objection | undefined {
  const { claimed, printed, place, assertion, context } = subject;
  const { row } = printed;
  if (!row) return undefined;
  const { item = '' } = context;
  const all = readPassageFigures(place.passage);
  const asked = `${getAskedText(subject)} ${assertion.name ?? ''}`;
  const rival =
    findBetterRow(printed, all, claimed.subject, item) ??
    findBetterRow(printed, all, asked, item) ??
    findBetterSectionOrColumn(printed, all, `${item} ${assertion.statement}`) ??
    (TOTAL.test(asked) ? findBetterSectionOrColumn(printed, all, `${item} ${asked}`) : undefined);
  if (!rival) return undefined;
  const isRow = rival.row?.label !== row.label;
  const labels = isRow ? row.label.slice(-80) : [row.heading, row.column].filter(Boolean).join(', ');
  return doubt(
    `${quoteFigure(claimed)} may be from the wrong ${isRow ? 'row' : 'part of the table'}: it stands under "${labels}".`,
  );
}
