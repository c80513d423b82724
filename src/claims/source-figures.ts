import { listHeaderRows, type Passage } from '../boundary/passage.ts';
import { isFigure } from '../sources/tables/cells.ts';
import { currenciesAgree, findCurrency, isCurrencyCode } from '../text/currencies.ts';
import { type DateParts, findDates, type WrittenDate } from '../text/dates.ts';
import { findStatedScale, findTableScale } from '../text/scales.ts';
import { filterWithinSpan, type Span, splitAt } from '../text/spans.ts';
import { type Measure, PERCENT, parseMeasure } from '../text/units.ts';
import { type Figure, type FiguresAndDates, readFiguresAndDates } from './figures.ts';
import { type Mention, readMentions, readPolarity } from './mentions.ts';
import { type Cell, findColumn, readCells } from './table-cells.ts';

/** A figure in a passage, together with what its table or sentence says about it. */
export interface SourceFigure extends Mention {
  /** The scales at which it may be read. */
  scales: number[];
  /** Whether its own words, row, column or caption leave no doubt about the scale. */
  scaleStated?: boolean;
  /** Whether a heading or another row says "%", so that the figure may be a percentage without the sign. */
  maybePercent?: boolean;
  countsShares?: boolean;
  /** The currency that the source declares for all its amounts, where the figure's own is open. */
  declaredCurrency?: string;
  /** Whether it is a dash in a table, which stands for zero. */
  nil?: boolean;
  /** Whether it is the result of a formula, and so is printed nowhere. */
  isCalculated?: boolean;
  /** The label or JSON key of its row, the heading above that row, and the name of its column unless that is a date. */
  row?: { label: string; heading: string; column: string };
  /** All the words above its column, dates included. */
  header?: string;
  /** Whether the number reads as a year, in which case it cannot support a claimed quantity. */
  yearLike?: boolean;
}

/** What the lines read so far say about the rows below them. */
interface TableState {
  caption: string;
  scale?: number;
  scaleInferred?: boolean;
  currency?: string;
  header: Cell[][];
  heading: string;
  /** The dates of the last row that held only a period, such as "Fiscal 2024". */
  sectionDates: DateParts[];
  /** The undated figures since an opening balance. They get their period from the closing balance. */
  movements?: SourceFigure[];
  hasRows: boolean;
  percentColumns: Set<number>;
}

const PER_SHARE = /per[- ](?:\w+ ){0,3}(?:share|unit|ADS)\b|\bEPS\b/i;
const SHARE_COUNT =
  /\b(?:weighted|number of|outstanding|used)\b.{0,40}\bshares\b|\bshares\b.{0,20}\b(?:used|outstanding)\b|(?:diluted|basic) shares|share count/i;
/** "Dividends ($0.10 per share)" and "Net income for diluted EPS" are totals. */
const MENTIONS_PER_SHARE = /per share\)|\d per share|\b(?:for|used|numerator)\b/i;
const SUB_ROW = /^\W*(?:basic|diluted|class|continuing|discontinued)\b/i;
const NO_MONEY = /\b(?:employees|headcount|number of|stores|ratio|price|average revenue|per \w+)\b/i;
/** Matches a column whose numbers refer to the notes of a financial statement and are not amounts. */
const NOTE_COLUMN = /^notes?(?: ref\w*\.?)?(?: number| no\.)?$/i;
const NIL = /^\p{Sc}? ?(?:[-–—−]{1,2}|nil) ?%?$/iu;
const DATED_KEY = /\b(?:year|date|founded|established|since|period|as of)\b/i;

export function readSourceFigures({ text, table: grid }: Passage): SourceFigure[] {
  const reading = readFiguresAndDates(text);
  const lines = splitAt(text, /\n/g);
  const rows = new Map((grid ? [...listHeaderRows(grid), ...grid.rows] : []).map((row) => [row.start, row]));
  const table: TableState = {
    caption: '',
    scaleInferred: grid?.scaleInferred,
    header: [],
    heading: '',
    sectionDates: [],
    hasRows: false,
    percentColumns: new Set(),
  };
  const captions = lines.map(({ start, end }) => text.slice(start, end)).filter(findStatedScale);
  if (captions.length === 1 && /^\W*(?:\w+ ){0,4}in \w+s\b/i.test(captions[0] ?? ''))
    readCaption(table, captions[0] ?? '');
  table.currency ??= findCurrency(text);

  return lines.flatMap((line) => {
    const words = text.slice(line.start, line.end);
    if (/^[\s|:=-]*$/.test(words)) return [];
    const row = rows.get(line.start);
    if (!row || row.cells.length < 2) return readProse(text, line, reading, table);
    const cells = readCells(row, reading);
    const [label, ...rest] = cells;
    if (!label) return [];
    // A header may hold numbers, as "Placebo (n=318)" does.
    const isHeader = line.start < (grid?.rows[0]?.start ?? 0) && !rest.some((cell) => isFigure(cell.text));
    if (!isHeader && rest.some((cell) => holdsAmount(cell, table, cells) || (table.hasRows && NIL.test(cell.text))))
      return readRow(text, cells, table);
    readCaption(table, words);
    if (rest.every((cell) => !cell.text || cell.text === label.text)) readHeading(table, label);
    else if (!table.hasRows) table.header.push(cells);
    else if (rest.some(({ dates }) => dates.length > 0))
      Object.assign(table, { header: [cells], hasRows: false, sectionDates: [] });
    return [
      ...readMentions(text, reading, line).map(toSourceFigure),
      ...readYearsAsFigures(text, filterWithinSpan(reading.dates, line)),
    ];
  });
}

function toSourceFigure(mention: Mention): SourceFigure {
  return { ...mention, scales: [mention.scale ?? 1], scaleStated: Boolean(mention.scale || mention.percent) };
}

function readCaption(table: TableState, line: string): void {
  const scale = findTableScale(line);
  if (scale) Object.assign(table, { caption: line, scale, currency: findCurrency(line) ?? table.currency });
}

function readHeading(table: TableState, { text, dates }: Cell): void {
  table.heading = text;
  if (dates.length > 0) table.sectionDates = dates.filter(({ year }) => year);
}

/** In a roll-forward, the rows between two balances belong to the period that the second one closes. */
function dateMovements(table: TableState, label: Cell, figures: SourceFigure[]): void {
  if (/^balances?\b/i.test(label.text) && label.dates.length === 1) {
    for (const movement of table.movements ?? []) movement.periods = label.dates;
    table.movements = [];
  } else table.movements?.push(...figures.filter(({ periods, row }) => row && periods.length === 0));
}

function holdsAmount(cell: Cell, table: TableState, row: Cell[]): boolean {
  if (cell.figures.some(({ spelled, text }) => !spelled && !(/^\(\d\)$/.test(text) && text !== cell.text))) {
    return !findStatedScale(cell.text);
  }
  return table.header.length > 0 && row.length === 2 && /^\d{4}$/.test(cell.text) && Boolean(row[0]?.text);
}

function readRow(text: string, cells: Cell[], table: TableState): SourceFigure[] {
  const [first, ...rest] = cells;
  if (!first) return [];
  table.hasRows = true;
  const label = first.text;
  const named = SUB_ROW.test(label) && !PER_SHARE.test(label) ? `${table.heading} ${label}` : label;
  const countsShares = SHARE_COUNT.test(named);
  const undatedCells = rest.filter(({ figures }) => figures.length === 0);
  const rowDates = [first, ...undatedCells].flatMap(({ dates }) => dates).filter(({ year }) => year);

  const printed = rest.flatMap((cell, i): SourceFigure[] => {
    const column = findColumn(table.header, i + 1);
    if (NOTE_COLUMN.test(column.name) && /^\d\d?$/.test(cell.text)) return [];
    const about = `${label} ${column.words}`;
    if (cell.figures.some(({ percent }) => percent)) table.percentColumns.add(i);
    const nil = NIL.test(cell.text);
    const mentions = (nil ? [readNil(cell)] : readMentions(text, cell, cell)).map((mention): SourceFigure => {
      const labelledPercent = PERCENT.test(`${about} ${table.heading}`.replace(/except[^)]{0,80}/gi, ''));
      const maybePercent =
        !mention.currency && mention.digits < 1000 && (labelledPercent || table.percentColumns.has(i));
      const periods =
        [mention.periods, column.periods, rowDates, table.sectionDates].find((dates) => dates.length > 0) ?? [];
      const scales = inferScales(mention, { table, named, about, countsShares, maybePercent });
      const isCaptioned = Boolean(findStatedScale(about) ?? (table.scaleInferred ? undefined : table.scale));
      return {
        ...mention,
        measure:
          mention.measure ??
          (mention.currency ? undefined : (findLabelledMeasure(label) ?? findLabelledMeasure(column.words))),
        subject: `${table.heading} ${about}`,
        tone: mention.tone ?? (mention.percent || countsShares || readPolarity(named) !== 'loss' ? undefined : 'loss'),
        currency: pickCurrency(
          mention.currency ?? findLabelledCurrency(label, column.words),
          mention.percent ? undefined : table.currency,
        ),
        periods,
        scales,
        scaleStated: Boolean(mention.scale || mention.percent) || (isCaptioned && scales.length === 1),
        maybePercent: maybePercent || nil,
        nil,
        header: column.words,
        countsShares: countsShares && !mention.currency && mention.step !== 0.01,
        row: { label, heading: table.heading, column: findDates(column.name).length > 0 ? '' : column.name },
      };
    });
    const years = readYearsAsFigures(text, cell.dates).map((year) => ({
      ...year,
      scales: [table.scale ?? 1, 1],
      yearLike: year.text !== cell.text || DATED_KEY.test(`${label} ${column.name}`),
    }));
    return [...mentions, ...years];
  });
  dateMovements(table, first, printed);
  if (/^total\b/i.test(label)) table.heading = '';
  return [
    ...readMentions(text, first, first).map(toSourceFigure),
    ...readYearsAsFigures(text, first.dates),
    ...printed,
  ];
}

function readNil({ start, end, text }: Cell): Mention {
  return {
    start,
    end,
    text,
    digits: 0,
    step: 1,
    spelled: false,
    percent: false,
    minus: false,
    subject: '',
    periods: [],
  };
}

/** A caption that names its dollar says which one the `$` of a cell is. */
function pickCurrency(own: string | undefined, captioned: string | undefined): string | undefined {
  return !isCurrencyCode(own) && isCurrencyCode(captioned) && currenciesAgree(own, captioned)
    ? captioned
    : (own ?? captioned);
}

/** A row that is only named after a currency, as in a table of exchange rates, is not stated in it. */
function findLabelledCurrency(label: string, column: string): string | undefined {
  return (/[([,\p{Sc}]|\bin\b|[a-z] [A-Z]{3}\b/u.test(label) ? findCurrency(label) : undefined) ?? findCurrency(column);
}

/** Reads a unit that a label gives, as in "Weight (kg)" or "Weight, kg". */
function findLabelledMeasure(label: string): Measure | undefined {
  const [, bracketed, unit = bracketed] = /[([](?:in )?(\p{L}{2,}|g)[)\]]|, (\p{L}{2,}|g)$/u.exec(label) ?? [];
  return unit && unit !== 'mm' ? parseMeasure(unit) : undefined;
}

interface RowFacts {
  table: TableState;
  /** The row's label, preceded by its heading when a label such as "Diluted" means nothing alone. */
  named: string;
  /** The label and the column's header. */
  about: string;
  countsShares: boolean;
  maybePercent: boolean;
}

function inferScales(figure: Figure, { table, named, about, countsShares, maybePercent }: RowFacts): number[] {
  if (figure.scale || figure.percent) return [figure.scale ?? 1];
  const cents = figure.step === 0.01;
  if (countsShares && !figure.currency) return [findStatedScale(named) ?? inferShareScale(table)];
  if (PER_SHARE.test(named) && (cents || !MENTIONS_PER_SHARE.test(named))) return [1];
  if (cents && (SUB_ROW.test(about) || PER_SHARE.test(`${table.heading} ${about}`))) return [1];
  const own = findStatedScale(about.replace(table.caption, ''));
  const scale = own ?? table.scale ?? 1;
  const unsure = maybePercent || (!own && NO_MONEY.test(named)) || (cents && /except/i.test(table.caption));
  return unsure ? [scale, 1] : [scale];
}

function inferShareScale({ caption, scale = 1 }: TableState): number {
  const stated = /\bshares?\b(?<!per[- ]share)[^;()]{0,40}?\b(in \w+)/i.exec(caption)?.[1];
  const exempt = /except (?:for )?(?:number of )?shares?\b/i.test(caption);
  return findStatedScale(stated ?? '') ?? (exempt ? 1 : scale);
}

function readProse(text: string, line: Span, reading: FiguresAndDates, table: TableState): SourceFigure[] {
  const words = text.slice(line.start, line.end);
  const mentions = readMentions(text, reading, line);
  const dates = filterWithinSpan(reading.dates, line);
  const key = /^([^:]{1,200}): /.exec(words)?.[1]?.replaceAll('_', ' ');
  const ownScale = findStatedScale(key ? `${key}:` : '') ?? findStatedScale(words);
  if (mentions.length === 0) {
    readCaption(table, words);
    if (words.length < 120 && !ownScale) table.heading = words;
    if (!table.hasRows && /ended|as of/i.test(words) && dates.every(({ year }) => !year)) {
      table.header.push([{ ...line, text: '', figures: [], dates }]);
    }
  } else if (ownScale && (!key || mentions.every(({ end }) => end <= line.start + key.length))) {
    // The number of a title such as "Table 2: Results (in thousands)" is no value.
    readCaption(table, words);
  }

  const valueAt = line.start + (key?.length ?? 0) + 2;
  const keyed = key !== undefined && !/[.!?] [A-Z]/.test(key);
  const keyDates = findDates(key ?? '').filter(({ year }) => year);
  const printed = mentions.map((mention): SourceFigure => {
    const isValue = keyed && mention.start >= valueAt && mention.start <= valueAt + 2;
    const fixed = mention.scale || mention.percent || (mention.step === 0.01 && PER_SHARE.test(mention.subject));
    const scales = ownScale ? [ownScale] : [...new Set([table.scale ?? 1, 1])];
    const tableLike = isValue && table.scale && !ownScale && !NO_MONEY.test(key);
    const ownDates = keyDates.length === 1 && dates.length === 1 ? keyDates : mention.periods;
    return {
      ...mention,
      scales: fixed ? [mention.scale ?? 1] : scales.slice(0, tableLike ? 1 : 2),
      // A count in a sentence has no scale but its own. Money may have one that is stated pages away.
      scaleStated: Boolean(
        fixed || ownScale || (!mention.currency && !table.scale && /^ ?\p{L}/u.test(text.slice(mention.end))),
      ),
      currency: mention.currency ?? (isValue ? findCurrency(key) : undefined),
      maybePercent: keyed && PERCENT.test(key),
      periods: isValue ? ownDates : mention.periods,
      row: isValue ? { label: key, heading: '', column: '' } : undefined,
    };
  });
  const years = readYearsAsFigures(text, dates).map((year) => {
    const isValue =
      keyed && year.start === valueAt && !DATED_KEY.test(key) && !/^ est/.test(text.slice(year.end, year.end + 4));
    const counted = /\b(?:has|had|have|employs|employed|with|about|sold) $/.test(
      text.slice(Math.max(0, year.start - 12), year.start),
    );
    return { ...year, yearLike: !isValue && !counted };
  });
  return [...printed, ...years];
}

function readYearsAsFigures(text: string, dates: WrittenDate[]): SourceFigure[] {
  return dates.flatMap(({ start, end, year }): SourceFigure[] => {
    if (!year) return [];
    const numeral = { start, end, text: text.slice(start, end), digits: year, step: 1, spelled: false };
    return [{ ...numeral, percent: false, minus: false, subject: '', periods: [], scales: [1], yearLike: true }];
  });
}
