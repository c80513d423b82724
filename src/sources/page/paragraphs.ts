import { namesYear, statesScale } from '../tables/cells.ts';
import type { JoinLines } from './hyphens.ts';
import { isFull, isListMarker, isValue, type Line, measureDrop } from './lines.ts';

export interface PrintedParagraph {
  text: string;
  level?: number;
  lines: Line[];
}

export interface ProseStyle {
  /** The font size of most of the document's text. */
  bodySize: number;
  /** The usual distance between the lines of a paragraph, as a multiple of the font size. */
  leading: number;
  /** Where the longest lines end. */
  margin: number;
  joinLines: JoinLines;
}

const MAX_HEADING = 150;
/** A line that is narrower than this many font sizes was ended by its author, however narrow its column is. */
const MIN_FULL_WIDTH = 12;
const BULLET = /^(?:[•▪◦●■·☐☒]|[-*–] |\(?\d{1,2}[.)] \p{Lu})/u;
const LETTERED = /^\(?(?:[a-z]|[ivx]{1,4})[.)] /;
const PART = /^(?:part|item|note|article|chapter|section|schedule|exhibit|appendix) [\dIVX]/i;
const PERIOD = /^(?:for the|as (?:of|at)|at |(?:fiscal )?years? end|\w+ (?:months|weeks) )/i;

export function groupIntoParagraphs(lines: Line[], style: ProseStyle): PrintedParagraph[] {
  const paragraphs: PrintedParagraph[] = [];
  for (const line of lines) {
    const last = paragraphs.at(-1);
    const above = last?.lines.at(-1);
    const text =
      isRow(line) && line.cells.some((cell) => isValue(cell.text))
        ? line.cells.map((cell) => cell.text).join(' | ')
        : line.text;
    if (last && above && continuesParagraph(above, line, style)) {
      last.text = style.joinLines(last.text, text);
      last.lines.push(line);
    } else paragraphs.push({ text, lines: [line] });
  }
  return paragraphs.map((paragraph) => ({ ...paragraph, level: findHeadingLevel(paragraph, style) }));
}

/** Whether a line has several cells, other than the marker and text of an item in a list. */
export function isRow({ cells }: Line): boolean {
  const [first, second] = cells;
  if (!first || !second) return false;
  return cells.length > 2 || !isListMarker(first.text) || isValue(second.text);
}

function continuesParagraph(above: Line, line: Line, { leading, margin, bodySize }: ProseStyle): boolean {
  const drop = measureDrop(above, line);
  if (drop > leading * 1.25 || Math.abs(above.size - line.size) > line.size * 0.12 || BULLET.test(line.text))
    return false;
  if (line.cells.length > 1 && (isListMarker(line.cells[0]?.text ?? '') || isValue(line.cells.at(-1)?.text ?? '')))
    return false;
  const isLarge = above.size > bodySize * 1.3;
  // In a narrow column, a line wraps after a few words.
  const wraps = / \S+ \p{Ll}+,?$/u.test(above.text.slice(-40)) && !above.bold && isFull(above, line.text, margin);
  if (above.right - above.left < above.size * MIN_FULL_WIDTH && !isLarge && !wraps) return false;
  if (LETTERED.test(line.text) && /(?:[.:;]|; (?:and|or))$/.test(above.text)) return false;
  if (/^\p{Ll}/u.test(line.text) || /(?:,| (?:and|of|the|to|for|in)|\p{L}-)$/u.test(above.text.slice(-5))) return true;
  if (above.bold && !line.bold && above.text.length < 80) return false;
  const isIndented = line.left > above.left + line.size && above.cells.length === 1 && /[.:]$/.test(above.text);
  const isScale = line.text.startsWith('(') && line.text.endsWith(')') && statesScale(line.text);
  return (
    !isIndented &&
    !isScale &&
    isFull(above, line.text, margin) &&
    (above.text.length > 40 || wraps || isLarge || /\p{Lo}$/u.test(above.text))
  );
}

function findHeadingLevel({ text, lines }: PrintedParagraph, { bodySize }: ProseStyle): number | undefined {
  const [first] = lines;
  if (!first || text.length > MAX_HEADING || lines.length > 3) return undefined;
  const ratio = first.size / bodySize;
  if (ratio < 1.15 && (ratio < 0.85 || !lines.every(({ bold }) => bold))) return undefined;
  // The lines under the title of a statement say its period and its scale, and are not its name.
  const isSubtitle =
    /^\(.*\)$/.test(text) ||
    statesScale(text) ||
    PERIOD.test(text) ||
    (namesYear(text) && !/\p{L}{3}.* \p{L}{4}/u.test(text));
  const isSentence = /^\p{Ll}|[,;]$/u.test(text) || (text.endsWith('.') && text.length > 60 && !PART.test(text));
  if (isSubtitle || isSentence || !/\p{L}{2}/u.test(text) || text.includes(' | ')) return undefined;
  if (ratio >= 1.15) return ratio >= 1.5 ? 1 : 2;
  return PART.test(text) ? 2 : 3;
}
