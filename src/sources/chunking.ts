/** A line that goes whole into one passage. */
export interface PassageLine {
  text: string;
  labels: string[];
  /** Lines to put above it when it starts a passage. */
  context: string[];
  /** How bad a place the start of this line is for a cut. The lowest in reach is taken. */
  cost: number;
}

const MIN_LENGTH = 700;
export const MAX_LENGTH = 1400;

/**
 * Groups lines into passages. Among equally good cuts, the text of the line decides and not its position, so that
 * after an edit the cuts soon fall where they fell before and later passages keep their ids.
 */
export function groupLines(pieces: PassageLine[]): PassageLine[][] {
  const groups: PassageLine[][] = [];
  for (let start = 0; start < pieces.length; ) {
    const end = findNextCut(pieces, start);
    groups.push(pieces.slice(start, end));
    start = end;
  }
  return groups;
}

function findNextCut(pieces: PassageLine[], start: number): number {
  let best = { index: start + 1, cost: Infinity };
  let length = 0;
  for (let index = start; index < pieces.length; index++) {
    const { text = '', cost = 0 } = pieces[index] ?? {};
    const total = cost + hashToFraction(text);
    if (length >= MIN_LENGTH && total < best.cost) best = { index, cost: total };
    length += text.length + 1;
    if (length > MAX_LENGTH && index > start) return best.cost < Infinity ? best.index : index;
  }
  return pieces.length;
}

/** A number from 0 to 1 that depends only on the text (FNV-1a). */
function hashToFraction(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < Math.min(text.length, 100); index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  }
  return (hash >>> 0) / 2 ** 32;
}

/** Text that is too long for one passage, in parts that end with a sentence or else a word. */
export function splitLongText(text: string, limit = MAX_LENGTH): string[] {
  const parts: string[] = [];
  let start = 0;
  while (text.length - start > limit) {
    const window = text.slice(start, start + limit);
    const end = findPartEnd(window);
    parts.push(window.slice(0, end).trim());
    start += end;
  }
  return [...parts, text.slice(start).trim()].filter(Boolean);
}

function findPartEnd(window: string): number {
  const half = window.length >> 1;
  const sentences = [...window.slice(half).matchAll(/[.!?;] (?=[^\p{Ll}\d])|[。！？]/gu)];
  const [sentence] = sentences
    .map(({ index }) => half + index + 1)
    .sort((a, b) => hashToFraction(window.slice(a - 30, a)) - hashToFraction(window.slice(b - 30, b)));
  if (sentence) return sentence;
  // Not after a digit, which would part a figure from its "million".
  const word = [...window.slice(half).matchAll(/(?<!\d) /g)].at(-1)?.index ?? window.slice(half).lastIndexOf(' ');
  if (word >= 0) return half + word + 1;
  return /[\uD800-\uDBFF]$/.test(window) ? window.length - 1 : window.length;
}
