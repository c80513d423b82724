import type { Box, Location } from '../boundary/passage.ts';

/** A line that is never split between passages. */
export interface PassageLine {
  text: string;
  labels: string[];
  /** The lines, such as headings, that are repeated above this one when it starts a passage. */
  context: string[];
  /** The cost of starting a new passage at this line. The cheapest cut within the length limits is taken. */
  cost: number;
  location?: Location;
  box?: Box;
}

const MIN_LENGTH = 700;
export const MAX_LENGTH = 1400;

/**
 * Groups lines into passages. Ties between cuts are broken by a hash of the line's text and not by its position, so
 * that after an edit the cuts soon fall where they fell before and later passages keep their ids.
 */
export function groupLines<T extends PassageLine>(lines: T[]): T[][] {
  const groups: T[][] = [];
  for (let start = 0; start < lines.length; ) {
    const end = findNextCut(lines, start);
    groups.push(lines.slice(start, end));
    start = end;
  }
  return groups;
}

function findNextCut(lines: PassageLine[], start: number): number {
  let best = { index: start + 1, cost: Infinity };
  let length = 0;
  for (let index = start; index < lines.length; index++) {
    const { text = '', cost = 0 } = lines[index] ?? {};
    const total = cost + hashToFraction(text);
    if (length >= MIN_LENGTH && total < best.cost) best = { index, cost: total };
    length += text.length + 1;
    if (length > MAX_LENGTH && index > start) return best.cost < Infinity ? best.index : index;
  }
  return lines.length;
}

/** Hashes the start of a text to a number from 0 to 1, with FNV-1a. */
function hashToFraction(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < Math.min(text.length, 100); index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  }
  return (hash >>> 0) / 2 ** 32;
}

/** Splits text that is too long for one passage, at the end of a sentence if possible and otherwise between words. */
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
  // A cut after a digit is avoided, because it could separate a figure from its "million".
  const word = [...window.slice(half).matchAll(/(?<!\d) /g)].at(-1)?.index ?? window.slice(half).lastIndexOf(' ');
  if (word >= 0) return half + word + 1;
  return /[\uD800-\uDBFF]$/.test(window) ? window.length - 1 : window.length;
}
