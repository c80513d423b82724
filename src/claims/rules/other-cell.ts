import { findDates } from '../../text/dates.ts';
import { quoteFigure } from '../claimed-figures.ts';
import { readPassageFigures } from '../passage-figures.ts';
import type { SourceFigure } from '../source-figures.ts';
import { doubt, type Objection } from '../verdict.ts';
import { extractContentWords, TOTAL } from '../wording.ts';
import { type FigureSubject, getAskedText } from './subjects.ts';

const ASKS_CHANGE = /\b(?:chang|differ|increas|decreas|grow|grew|varian|declin|ris[ei]|rose|f[ae]ll)/i;
const STEM_LENGTH = 5;

/**
 * A claim points to one cell, and another in the same column or row has more of the question's words and no more of
 * other words.
 */
export function checkOtherCell(subject: FigureSubject): Objection | undefined {
  const { claimed, printed, place, assertion, context, isPointed } = subject;
  const asked = getAskedText(subject);
  const { row, header = '' } = printed;
  if (!isPointed || !asked || !row || printed.header === undefined) return undefined;

  const naming = `${asked} ${assertion.name ?? ''} ${context.item ?? ''}`;
  const others = readPassageFigures(place.passage).filter((other) => other.row && other.digits !== printed.digits);
  const labelOf = (figure: SourceFigure): string => figure.row?.label ?? '';
  const inColumn = others.filter((other) => other.header === header);
  if (inColumn.some((other) => fitsBetter(labelOf(other), row.label, { naming, shared: `${header} ${row.heading}` })))
    return doubt(`${quoteFigure(claimed)} may be from the wrong row: it stands under "${row.label.slice(-80)}".`);

  // A question about a change names the periods, though its answer is in neither's column.
  // The period of a dated column is for another rule to judge.
  const ignoresYears = ASKS_CHANGE.test(asked) || printed.periods.length > 0;
  const columnNaming = ignoresYears
    ? findDates(naming).reduce(
        (rest, { start, end }) => rest.slice(0, start) + ' '.repeat(end - start) + rest.slice(end),
        naming,
      )
    : naming;
  const inRow = others.filter((other) => labelOf(other) === row.label && other.row?.heading === row.heading);
  if (inRow.some((other) => fitsBetter(other.header ?? '', header, { naming: columnNaming, shared: row.label })))
    return doubt(
      `${quoteFigure(claimed)} may be from the wrong column: it stands under "${header.trim().slice(-80)}".`,
    );
  return undefined;
}

/** `shared` are the labels that both cells have, whose words tell nothing between them. */
function fitsBetter(rival: string, own: string, { naming, shared }: { naming: string; shared: string }): boolean {
  const [asked, given] = [listStems(naming), listStems(shared)];
  const split = (label: string): { named: string[]; unnamed: string[] } => {
    const stems = [...listStems(label)].filter((stem) => !given.has(stem));
    // "Total" counts for a label where it is asked for, and never against it.
    return {
      named: stems.filter((stem) => asked.has(stem)),
      unnamed: stems.filter((stem) => !asked.has(stem) && stem !== 'total'),
    };
  };
  const [theirs, ours] = [split(rival), split(own)];
  const hasMore = ours.named.every((stem) => theirs.named.includes(stem)) && theirs.named.length > ours.named.length;
  const isOnlyTotal = theirs.named.length === 1 && theirs.named[0] === 'total' && ours.unnamed.length === 0;
  return hasMore && !isOnlyTotal && theirs.unnamed.length <= ours.unnamed.length;
}

function listStems(text: string): Set<string> {
  const words = [...extractContentWords(text), ...(text.match(/\b(?:19|20)\d\d\b/g) ?? [])];
  const marks = [TOTAL.test(text) && 'total', ASKS_CHANGE.test(text) && 'change'].filter((mark) => mark !== false);
  return new Set([...words, ...marks].map((word) => word.slice(0, STEM_LENGTH)));
}
