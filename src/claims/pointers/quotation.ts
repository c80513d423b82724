import type { Passage } from '../../boundary/passage.ts';
import type { Span } from '../../text/spans.ts';
import type { Place } from '../context.ts';
import { joinPassages } from '../passage-figures.ts';

/** A text's letters and digits, with the offset in the text of each. */
interface Folded {
  letters: string;
  offsets: number[];
}

const ELLIPSIS = /\[?(?:…|\.\s?\.\s?\.)\]?/;
const LETTER = /[\p{L}\p{N}]|(?<=\d)[.,](?=\d)/gu;
const MAX_OCCURRENCES = 50;

const foldedPassages = new WeakMap<Passage, Folded>();

/** Drops spacing, case, accents, punctuation and table borders, since they vary with the tool that copied the text. */
function fold(text: string): Folded {
  const folded: Folded = { letters: '', offsets: [] };
  for (const { 0: character, index } of text.matchAll(LETTER)) {
    const plain = character < '\x80' ? character : character.normalize('NFKD').replace(/\p{M}/gu, '');
    folded.letters += plain.toLowerCase();
    while (folded.offsets.length < folded.letters.length) folded.offsets.push(index);
  }
  return folded;
}

function foldPassage(passage: Passage): Folded {
  const folded = foldedPassages.get(passage) ?? fold(passage.text);
  foldedPassages.set(passage, folded);
  return folded;
}

/** Returns the letters and digits of each part that a quotation's ellipses join. */
export function splitQuotation(quotation: string): string[] {
  return quotation
    .split(ELLIPSIS)
    .map((part) => fold(part).letters)
    .filter(Boolean);
}

/** Finds each place where a quotation appears, within one passage or across two neighbours. */
export function findQuotation(quotation: string, places: Place[]): Place[] {
  const parts = splitQuotation(quotation);
  if (parts.length === 0) return [];
  const locate = ({ source, passage }: Place): Place[] =>
    findParts(parts, passage).map((spans) => ({ source, passage, spans }));
  const within = places.flatMap(locate);
  const found = within.length > 0 ? within : listNeighbours(places, parts).flatMap(locate);
  // "160" may be the end of "1,160", but only if it stands nowhere as a number of its own.
  const whole = found.filter(({ passage, spans = [] }) => !spans.some((span) => cutsNumber(passage.text, span)));
  return whole.length > 0 ? whole : found;
}

/** Joins each two neighbouring passages that together hold every part. */
function listNeighbours(places: Place[], parts: string[]): Place[] {
  const cited = new Set(places.map(({ passage }) => passage));
  return [...new Set(places.map(({ source }) => source))].flatMap((source) =>
    source.passages.slice(1).flatMap((_, i) => {
      const pair = source.passages.slice(i, i + 2);
      if (!pair.some((passage) => cited.has(passage))) return [];
      const letters = pair.map((passage) => foldPassage(passage).letters).join('');
      return parts.every((part) => letters.includes(part)) ? [{ source, passage: joinPassages(pair) }] : [];
    }),
  );
}

/** Finds each run of the parts in order, taking the nearest occurrence of every part after the first. */
function findParts([first = '', ...rest]: string[], passage: Passage): Span[][] {
  const openings = findOccurrences(first, passage);
  const later = openings.length > 0 ? rest.map((part) => findOccurrences(part, passage)) : [];
  return openings.flatMap((opening) => {
    const spans = [opening];
    for (const occurrences of later) {
      const next = occurrences.find(({ start }) => start >= (spans.at(-1)?.end ?? 0));
      if (!next) return [];
      spans.push(next);
    }
    return [spans];
  });
}

function findOccurrences(part: string, passage: Passage): Span[] {
  const { letters, offsets } = foldPassage(passage);
  const { text } = passage;
  const spans: Span[] = [];
  for (let at = letters.indexOf(part); at >= 0 && spans.length < MAX_OCCURRENCES; at = letters.indexOf(part, at + 1)) {
    const span = { start: offsets[at] ?? 0, end: (offsets[at + part.length - 1] ?? 0) + 1 };
    // "able to" is not a quotation of "unable to", and "12" is not one of the cells "1 | 2".
    const cutsWord = [span.start, span.end].some((edge) =>
      /^\p{LC}{2}$/u.test(text.slice(Math.max(0, edge - 1), edge + 1)),
    );
    const fusesCells = /^\d+$/.test(part) && text.slice(span.start, span.end).includes('|');
    if (!cutsWord && !fusesCells) spans.push(span);
  }
  return spans;
}

function cutsNumber(text: string, { start, end }: Span): boolean {
  const [before, after] = [text.slice(Math.max(0, start - 2), start + 1), text.slice(end - 1, end + 2)];
  return /\d[.,]?\d$/.test(before) || /^\d[.,]?\d/.test(after);
}
