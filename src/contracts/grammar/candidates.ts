import { asksForFigure, type Question } from '../../boundary/contract.ts';
import type { Passage } from '../../boundary/passage.ts';
import type { Place } from '../../claims/context.ts';
import { isIncidental } from '../../claims/figures.ts';
import { readPassageFigures } from '../../claims/passage-figures.ts';
import { findCells } from '../../claims/pointers/cell.ts';
import type { SourceFigure } from '../../claims/source-figures.ts';
import { measureWordOverlap } from '../../claims/wording.ts';
import { type DateParts, findDates, formatDate } from '../../text/dates.ts';
import { formatScale } from '../../text/scales.ts';
import { filterWithinSpan, type Span, splitAt } from '../../text/spans.ts';

/** A complete claim that could cite a passage. Candidates are unchecked, and most are from the wrong row or year. */
export interface Candidate {
  statement: string;
  quote?: string;
  row?: string;
  column?: string;
  value: string | boolean | null;
  unit: string | null;
  asOf: string | null;
  passage: string;
}

/** A sentence or a table row, with a candidate for each of its figures. */
interface Line {
  words: string;
  candidates: Candidate[];
}

/** More lines give a small model more ways to go wrong, and fewer would leave it no choice. */
const MAX_LINES = { withFigures: 4, withJudgement: 2, any: 12 };
const MAX_FIGURES = 6;
const MAX_SENTENCE_LENGTH = 400;

const SENTENCE_END = /(?<!\b(?:Inc|Corp|Co|Ltd|vs|approx|est|[A-Z])\.)(?<=[.!?]) +(?=[A-Z])|\n/g;
const ASKS_AMOUNT =
  /\bhow (?:many|much|large|big)\b|^what\b.*\b(?:price|cost|revenue|sales|income|earnings|profit|loss|margin|population|area|number|amount|total|rate|percentage|growth)s?\b/i;
const ASKS_PERCENTAGE =
  /%|\b(?:percent\w*|rates?|margins?|growth|gr[eo]w|change|proportion|ratio|share of|market share)\b/i;
const DENIAL = /\b(?:not|never|no longer|undisclosed|unknown|unavailable)\b|n['’]t\b/i;
const PER = /^(?: per \p{L}+)+/u;

/** Lists candidate claims from the lines that share the most words with a question. */
export function listCandidates(question: Question, passages: Passage[]): Candidate[] {
  if (question.type && !asksForFigure(question)) return listJudgements(question, passages);
  const wantsFigure = asksForFigure(question) || ASKS_AMOUNT.test(question.ask);
  const listEligibleFigures = (passage: Passage): SourceFigure[] =>
    listAmounts(passage).filter((figure) => !wantsFigure || isKindAsked(figure, question));
  const rows = rankByFit(
    passages.flatMap((passage) =>
      keepBestFitting(readRowLines(passage, listEligibleFigures(passage), question), question),
    ),
    question,
  );
  // A label that is mostly about something else ("Sex ratio, total population") is dropped if a closer one exists.
  const rivals = rows.filter(
    ({ fit, purity }) => fit >= (rows[0]?.fit ?? 0) / 2 && purity >= (rows[0]?.purity ?? 0) / 2,
  );
  const sentences = passages.flatMap((passage) =>
    readSentenceLines(passage, listEligibleFigures(passage), wantsFigure),
  );
  const ranked = rankByFit([...rivals, ...sentences], question).filter(({ fit }) => fit > 0 || !wantsFigure);
  const best = ranked.slice(0, wantsFigure ? MAX_LINES.withFigures : MAX_LINES.any);
  const all = best.flatMap(({ candidates }) => candidates.slice(0, MAX_FIGURES));
  const keys = all.map(({ statement, value }) => `${statement}\n${value}`);
  return all.filter((_, i) => keys.indexOf(keys[i] ?? '') === i);
}

/** Lists the sentences that fit a question best, each with every answer that could be drawn from it. */
function listJudgements(question: Question, passages: Passage[]): Candidate[] {
  const listValues = (sentence: string): Candidate['value'][] => {
    if (question.type === 'date')
      return findDates(sentence)
        .filter(({ year }) => year)
        .map(formatDate);
    return question.type === 'boolean' ? [true, false] : (question.choices ?? [null]);
  };
  const sentences = passages.flatMap((passage) => readSentenceLines(passage, [], false));
  const possible = sentences.filter(({ words }) => scoreFit(words, question) > 0 && listValues(words).length > 0);
  // Given any other sentence, a small model will rest its answer on it.
  return keepBestFitting(possible, question)
    .slice(0, MAX_LINES.withJudgement)
    .flatMap(({ words, candidates: [quoted] }) =>
      quoted ? listValues(words).map((value) => ({ ...quoted, value })) : [],
    );
}

/** Finds a sentence in which a source says that it does not give what is asked. */
export function findDenial(question: Question, passages: Passage[]): string | undefined {
  const denials = passages
    .flatMap((passage) => readSentenceLines(passage, listAmounts(passage), false))
    .filter(({ words, candidates }) => DENIAL.test(words) && candidates.every(({ value }) => value === null));
  return rankByFit(denials, question).find(({ fit }) => fit > 0)?.words;
}

function scoreFit(words: string, { ask, terms = [] }: Question): number {
  return Math.max(...[ask, ...terms].map((query) => measureWordOverlap(query, words)));
}

/** Sorts lines by how many of the question's words they have (`fit`), then by how few other words (`purity`). */
function rankByFit(lines: Line[], question: Question): (Line & { fit: number; purity: number })[] {
  const query = [question.ask, ...(question.terms ?? [])].join(' ');
  return lines
    .map((line) => ({ ...line, fit: scoreFit(line.words, question), purity: measureWordOverlap(line.words, query) }))
    .sort((a, b) => b.fit - a.fit || b.purity - a.purity);
}

/** Keeps only those lines that have the most of the question's words. */
function keepBestFitting(rows: Line[], question: Question): Line[] {
  const ranked = rankByFit(rows, question);
  return ranked.filter(({ fit }) => fit === ranked[0]?.fit);
}

function listAmounts(passage: Passage): SourceFigure[] {
  const amounts = readPassageFigures(passage).filter((figure) => !figure.yearLike && !isIncidental(figure));
  return amounts.sort((a, b) => a.start - b.start);
}

/** A percentage or a share count often has the same label as the amount beside it, so the kind must match too. */
function isKindAsked({ percent, maybePercent, countsShares }: SourceFigure, { ask, type }: Question): boolean {
  if (type === 'percent') return Boolean(percent || maybePercent);
  if (percent || maybePercent) return !type && ASKS_PERCENTAGE.test(ask);
  return !countsShares || /\bshares\b/i.test(ask);
}

function readRowLines(passage: Passage, all: SourceFigure[], question: Question): Line[] {
  const amounts = all.filter(({ row }) => row);
  return splitAt(passage.text, /\n/g).flatMap((line) => {
    const figures = filterWithinSpan(amounts, line);
    const row = figures[0]?.row;
    if (!row) return [];
    const label = simplifyLabel(row.label);
    const headed = `${simplifyLabel(row.heading)}, ${label}`;
    const name = scoreFit(headed, question) > scoreFit(label, question) ? headed : label;
    const candidates = figures.map((figure): Candidate => {
      const { value, unit } = formatAmount(figure, passage);
      const column = figure.row?.column ? ` (${figure.row.column})` : '';
      const statement = `${name}${column}: ${[value, unit].filter(Boolean).join(' ')}`;
      return {
        statement,
        ...pointTo(figure, passage, line),
        value,
        unit,
        asOf: formatSoleDate(figure.periods),
        passage: passage.id,
      };
    });
    // A row may be asked for by its column, as in a CSV file.
    return [{ words: [name, ...new Set(figures.map((figure) => figure.row?.column))].join(' '), candidates }];
  });
}

/** Removes footnote marks from a label, and shortens a JSON path to its last two names. */
function simplifyLabel(label: string): string {
  const names = label.split(' > ').filter((name, i) => i === 0 || !/^(?:text|value)$/.test(name));
  return names
    .slice(-2)
    .join(', ')
    .replace(/ ?\(\w\)/g, '')
    .replace(/:$/, '');
}

function readSentenceLines(passage: Passage, amounts: SourceFigure[], wantsFigure: boolean): Line[] {
  return splitAt(passage.text, SENTENCE_END).flatMap((span) => {
    const statement = passage.text.slice(span.start, span.end).trim();
    const figures = filterWithinSpan(amounts, span);
    const isRow = figures.some(({ row }) => row);
    if (isRow || statement === '' || statement.length > MAX_SENTENCE_LENGTH) return [];
    if (wantsFigure && figures.length === 0) return [];
    const quoted = {
      statement,
      quote: statement,
      value: null,
      unit: null,
      asOf: formatSoleDate(findDates(statement)),
      passage: passage.id,
    };
    const valued = figures.map((figure) => ({
      ...quoted,
      ...pointTo(figure, passage, span),
      ...formatAmount(figure, passage),
      asOf: formatSoleDate(figure.periods),
    }));
    return [{ words: statement, candidates: wantsFigure ? valued : [quoted, ...valued] }];
  });
}

/** Points to a figure by its row and column or, where those do not single it out, by the words that lead up to it. */
function pointTo(figure: SourceFigure, passage: Passage, line: Span): Pick<Candidate, 'quote' | 'row' | 'column'> {
  const place = { source: { name: '', hash: '', passages: [passage] }, passage };
  const isAtFigure = ({ spans: [span] = [] }: Place): boolean =>
    span !== undefined && span.start < figure.end && figure.start < span.end;
  const cell =
    figure.header === undefined ? undefined : findCells({ row: figure.row?.label }, [place]).find(isAtFigure);
  if (cell?.column && findCells(cell, [place]).length === 1) return { row: cell.row, column: cell.column };
  const lead = passage.text.slice(line.start, figure.start);
  const words = figure.row ? lead : (/(?:\S+\s+){0,6}\S*$/.exec(lead)?.[0].replace(/^.*, (?=\p{L})/u, '') ?? '');
  return { quote: `${words}${figure.text}`.trim() };
}

/** Formats a figure with the sign, currency and scale that its table or sentence gives it. */
function formatAmount(figure: SourceFigure, passage: Passage): { value: string; unit: string | null } {
  const printed = figure.text.replace(/\s+/g, ' ');
  const currency = figure.countsShares || !/^[\d(.-]/.test(printed) ? '' : (figure.currency ?? '');
  const missing = printed.includes(currency) ? '' : currency.replace(/^[A-Z]+$/, '$& ');
  const sign = figure.tone === 'loss' && !figure.minus ? '-' : '';
  const scale = figure.scale || figure.percent ? '' : formatScale(figure.scales[0] ?? 1);
  const unit = PER.exec(passage.text.slice(figure.end))?.[0].trim() ?? null;
  return { value: `${sign}${missing}${printed} ${scale}`.trim(), unit };
}

function formatSoleDate(dates: DateParts[]): string | null {
  const [first, ...others] = new Set(dates.filter(({ year }) => year).map(formatDate));
  return first && others.length === 0 ? first : null;
}
