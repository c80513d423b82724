import { namesYear, statesScale } from '../tables/cells.ts';
import { type Extent, findCentre, measureExtent, measureOverlap } from './geometry.ts';
import { type Cell, isValue, type Line, measureDrop } from './lines.ts';
import { isRow } from './paragraphs.ts';

/** Some consecutive lines that are one table, or the prose between two tables. */
export interface Stretch {
  isTable: boolean;
  lines: Line[];
}

/** The most lines without figures that may lie between two rows. */
const MAX_LABEL_LINES = 6;
// These distances between baselines are multiples of the font size.
const MAX_ROW_DROP = 4.5;
const MAX_HEADER_DROP = 2.4;
const SPACED = 1.75;

export const PERIOD_HEADER =
  /\b(?:ended|ending|as (?:of|at)|months|weeks|quarters?|years?|fiscal|(?:jan|febr)uary|march|april|may|june|july|august|(?:septem|octo|novem|decem)ber)\b/i;

export function splitAtTables(lines: Line[]): Stretch[] {
  const stretches: Stretch[] = [];
  const region = measureExtent(lines);
  let done = 0;
  for (let seed = 0; seed < lines.length; seed++) {
    const end = findEnd(lines, seed);
    if (end === seed) continue;
    const start = findStart(lines.slice(0, end), { seed, done, region });
    if (!isTable(lines.slice(start, end), lines[start - 1] === undefined)) continue;
    stretches.push(
      { isTable: false, lines: lines.slice(done, start) },
      { isTable: true, lines: lines.slice(start, end) },
    );
    done = end;
    seed = end - 1;
  }
  return [...stretches, { isTable: false, lines: lines.slice(done) }];
}

/** Whether a line is a row of figures. A year is no figure, and nor is the number of a footnote under a header. */
export function hasValues({ cells }: Line): boolean {
  const values = cells
    .slice(1)
    .filter(({ text }) => isValue(text) && !/^(?:19|20)\d\d ?(?:\(\w\)|\^|\*)|^\p{Sc}?['’]?000$/u.test(text));
  const years = cells.slice(1).filter(({ text }) => /^(?:19|20)\d\d$/.test(text));
  return values.length > 0 && !(years.length > 1 && values.every(({ text }) => /^\(\d\)$|^\*+$|^[-–]$/.test(text)));
}

function findEnd(lines: Line[], seed: number): number {
  const first = lines[seed];
  if (!first || !isRow(first)) return seed;
  let end = seed + 1;
  let row = first;
  let data = hasValues(first) ? first : undefined;
  let left = first.left;
  for (let index = end; index - end <= MAX_LABEL_LINES; index++) {
    const [above, line] = [lines[index - 1], lines[index]];
    if (!above || !line || measureDrop(above, line) > MAX_ROW_DROP) break;
    const between = lines.slice(end, index);
    if (isRow(line) || (data && isLoneValue(line, data))) {
      if (data && !hasValues(line) && isRow(line) && startsNewHeader(line, data, lines.slice(end - 1, index))) break;
      if (between.some((label) => runsUnderValues(label, row)) && !(data && isAligned(line, data))) break;
      if (!data && between.length > 1 && !hasValues(line) && measureDrop(above, line) > SPACED && index - seed > 3)
        break;
      if (
        data &&
        hasValues(line) &&
        between.length > 0 &&
        !isAligned(line, data) &&
        between.some(({ left }) => left > (data?.cells[1]?.left ?? 0))
      )
        break;
      end = index + 1;
      if (isRow(line)) row = line;
      if (hasValues(line)) data = data && data.cells.length > line.cells.length && isAligned(line, data) ? data : line;
      left = Math.min(left, line.left);
    } else if (index === end && continuesRow(line, above, row)) end = index + 1;
    else if (endsTable(line, row, data)) break;
  }
  return end;
}

function isLoneValue({ cells: [cell] }: Line, data: Line): boolean {
  return (
    cell !== undefined &&
    isValue(cell.text) &&
    data.cells.slice(1).some(({ right }) => Math.abs(right - cell.right) < 6)
  );
}

/** Words that stand over the figures of the rows above are the header of another table. */
function startsNewHeader(line: Line, data: Line, before: Line[]): boolean {
  const values = data.cells.slice(1).filter(({ text }) => isValue(text));
  const words = line.cells.filter((cell) => cell.left > (data.cells[0]?.right ?? 0) || cell !== line.cells[0]);
  const isSpaced = before.some((above, index) => measureDrop(above, before[index + 1] ?? line) > SPACED);
  if (!words.some((cell) => values.some((value) => measureOverlap(cell, value) > -line.size))) {
    return isSpaced && before.length > 1 && !isAligned(line, data);
  }
  const isUnlabelled = words.length === line.cells.length || statesScale(line.cells[0]?.text ?? '');
  return isUnlabelled || (isSpaced && (before.length > 1 || line.bold || words.every(({ text }) => namesYear(text))));
}

function isAligned(line: Line, other: Line): boolean {
  const [fewer = [], more = []] = [line.cells.slice(1), other.cells.slice(1)].sort((a, b) => a.length - b.length);
  return fewer.every((cell) => more.some((one) => measureOverlap(cell, one) > 0));
}

function runsUnderValues(line: Line, { cells: [label, second] }: Line): boolean {
  return (
    label !== undefined &&
    second !== undefined &&
    line.left < label.right &&
    line.right > Math.max(second.right, line.left + line.size * 20)
  );
}

/** Whether a line holds the rest of one cell of the row above it. */
function continuesRow(line: Line, above: Line, row: Line): boolean {
  if (measureDrop(above, line) > 1.45 || line.cells.length > 1) return false;
  const [cell, ...others] = row.cells.filter((one) => measureOverlap(one, line) > 0);
  if (!cell || others.length > 0 || isValue(cell.text)) return false;
  return cell !== row.cells[0] || /^\p{Ll}/u.test(line.text) || measureDrop(above, line) < 0.85;
}

function endsTable(line: Line, row: Line, data: Line | undefined): boolean {
  if (
    line.size > row.size * (line.bold && !row.bold ? 1.15 : 1.3) &&
    (data || (line.left < row.left + row.size && measureDrop(row, line) > SPACED))
  )
    return true;
  if (data && line.cells.length > 1) return true;
  return runsUnderValues(line, row) && /\.$|(?:follows?|following|below|table)\b/i.test(line.text);
}

/** Takes in the lines above the first row of several cells that are headers over its columns, or start its label. */
function findStart(lines: Line[], { seed, done, region }: { seed: number; done: number; region: Extent }): number {
  const rows = lines.slice(seed).filter(isRow);
  const body = rows.some(hasValues) ? rows.filter(hasValues) : rows;
  const labels = body.flatMap(({ cells }): Cell[] => cells.slice(0, 1));
  const labelsLeft = measureExtent(labels).left;
  const values = measureExtent(body.flatMap(({ cells }) => cells.slice(1)));
  let start = seed;
  for (; start > done; start--) {
    const [line, below] = [lines[start - 1], lines[start]];
    if (!line || !below || measureDrop(line, below) > MAX_HEADER_DROP || line.size > below.size * 1.2) break;
    const isOverValues =
      line.left > labelsLeft + line.size * 4 &&
      findCentre(line) > values.left &&
      line.left > values.left - line.size * 6;
    const isTitle =
      Math.abs(findCentre(line) - findCentre(region)) < line.size &&
      Math.abs(findCentre(line) - findCentre(values)) > line.size;
    const isLabel =
      line.right < values.left &&
      hasValues(below) &&
      measureDrop(line, below) < SPACED &&
      (/^\p{Ll}/u.test(below.text) || isUnderHeader(line, lines[start - 2], values));
    if (!isLabel && (!isOverValues || isTitle)) break;
  }
  return start;
}

/** Whether a label stands between the header of a single column and its first figure. */
function isUnderHeader(line: Line, above: Line | undefined, values: Extent): boolean {
  return (
    above !== undefined &&
    above.left > line.right &&
    measureOverlap(above, values) > 0 &&
    measureDrop(above, line) < MAX_HEADER_DROP
  );
}

function isTable(lines: Line[], startsRegion: boolean): boolean {
  const rows = lines.filter(isRow);
  const [first] = rows;
  if (!first) return false;
  // One row alone is the end of a table from the page before, or has a header of one cell.
  if (rows.length === 1) return hasValues(first) && ((startsRegion && first.cells.length > 2) || lines[0] !== first);
  return rows.some(hasValues) || rows.some((row, index) => index > 0 && isAligned(row, rows[index - 1] ?? row));
}
