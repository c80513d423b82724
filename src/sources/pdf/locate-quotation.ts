import type { Box, Passage } from '../../boundary/passage.ts';
import type { Span as TextRange } from '../../text/spans.ts';
import { toBox } from '../page/geometry.ts';
import { measureCharacter, type TextPage, toCharacter } from './text.ts';

/** One UTF-16 unit of the page's text, with the place of the character that it comes from. */
interface Letter {
  unit: string;
  box: Box;
}

/** The letters to find, and those on either side of them in their paragraph or row. */
interface Target {
  before: string;
  text: string;
  after: string;
}

/** The indexes in a box of its two edges in one direction. */
type Axis = [0, 2] | [1, 3];

const X: Axis = [0, 2];
const Y: Axis = [1, 3];
/** The reader adds, drops and moves these characters, so they play no part in a match. */
const IGNORED = /[\s|¦^.·…_‐-]/gu;
/** The rest of a sentence must be this long to be known again in another column. */
const MIN_REST = 12;

/** Finds the boxes, one for each printed line, of some of the text of a passage that lies on this page. */
export function locateQuotation(page: TextPage, { text, marks = [] }: Passage, { start, end }: TextRange): Box[] {
  const letters = readLetters(page);
  // The headings, captions and headers that stand before the first mark have no box.
  const lines = [{ start: 0, box: undefined }, ...marks];
  return lines.flatMap(({ start: from, box }, index) => {
    const to = lines[index + 1]?.start ?? text.length;
    if (Math.max(from, start) >= Math.min(to, end)) return [];
    const target = {
      before: normalize(text.slice(from, start)),
      text: normalize(text.slice(Math.max(from, start), Math.min(to, end))),
      after: normalize(text.slice(end, to)),
    };
    const found = box ? findInBox(letters, box, target) : findTarget(letters, target);
    return found ? mergeIntoLines(found) : box ? [box] : [];
  });
}

function normalize(text: string): string {
  return text.normalize('NFKD').replace(IGNORED, '');
}

function readLetters(page: TextPage): Letter[] {
  return Array.from({ length: page.lib._FPDFText_CountChars(page.text) }).flatMap((_, index) => {
    const units = normalize(toCharacter(page.lib._FPDFText_GetUnicode(page.text, index))).split('');
    return units.map((unit) => ({ unit, box: toBox(measureCharacter(page, index), 0, page) }));
  });
}

function findInBox(letters: Letter[], [left, top, right, bottom]: Box, target: Target): Letter[] | undefined {
  const inside = letters.filter(({ box }) => {
    const [x, y] = [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
    return x >= left && x <= right && y >= top && y <= bottom;
  });
  return findTarget(inside, target) ?? findCarriedSentence(letters, inside, target);
}

/** Of several occurrences, the one whose neighbours agree best is taken, so that equal figures in a row stay apart. */
function findTarget(letters: Letter[], { before, text, after }: Target): Letter[] | undefined {
  const printed = spell(letters);
  let best: { at: number; score: number } | undefined;
  for (let at = text ? printed.indexOf(text) : -1; at >= 0; at = printed.indexOf(text, at + 1)) {
    let [back, ahead] = [0, 0];
    while (back < before.length && printed[at - back - 1] === before.at(-back - 1)) back++;
    while (ahead < after.length && printed[at + text.length + ahead] === after[ahead]) ahead++;
    if (!best || back + ahead > best.score) best = { at, score: back + ahead };
  }
  return best && letters.slice(best.at, best.at + text.length);
}

/** A paragraph may end with the rest of a sentence that is printed in the next column, or on the next page. */
function findCarriedSentence(
  letters: Letter[],
  inside: Letter[],
  { before, text, after }: Target,
): Letter[] | undefined {
  const ending = spell(inside.slice(-MIN_REST * 2));
  const at = ending ? (before + text).lastIndexOf(ending) : -1;
  if (at < 0) return undefined;
  const kept = Math.max(0, at + ending.length - before.length);
  const rest = { before: before.slice(at + ending.length), text: text.slice(kept), after };
  const context = rest.before + rest.text + after;
  const isOnPage = context.length >= MIN_REST && spell(letters).includes(context);
  const found = [...inside.slice(inside.length - kept), ...((isOnPage && findTarget(letters, rest)) || [])];
  return found.length > 0 ? found : undefined;
}

function spell(letters: Letter[]): string {
  return letters.map(({ unit }) => unit).join('');
}

/** Letters share a line if they are near and lie side by side, or one above the other where the text runs sideways. */
function mergeIntoLines(letters: Letter[]): Box[] {
  const lines: Box[] = [];
  for (const { box } of letters) {
    const last = lines.at(-1);
    if (last && (continuesLine(last, box, [X, Y]) || continuesLine(last, box, [Y, X]))) {
      lines[lines.length - 1] = [
        Math.min(last[0], box[0]),
        Math.min(last[1], box[1]),
        Math.max(last[2], box[2]),
        Math.max(last[3], box[3]),
      ];
    } else lines.push(box);
  }
  return lines;
}

function continuesLine(line: Box, letter: Box, [along, across]: [Axis, Axis]): boolean {
  const overlap = ([low, high]: Axis): number => Math.min(line[high], letter[high]) - Math.max(line[low], letter[low]);
  const thickness = Math.max(line[across[1]] - line[across[0]], letter[across[1]] - letter[across[0]]);
  return overlap(across) > thickness / 2 && overlap(along) > -thickness * 2;
}
