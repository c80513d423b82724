import { createHash } from 'node:crypto';
import type { Passage } from '../boundary/passage.ts';
import { splitAt } from '../text/spans.ts';
import { readSourceFigures, type SourceFigure } from './source-figures.ts';

const PART_SEPARATOR = '\n…\n';

const figureCache = new WeakMap<Passage, SourceFigure[]>();

/** Returns the figures of a passage. They are cached, since many claims may cite one passage. */
export function readPassageFigures(passage: Passage): SourceFigure[] {
  const printed = figureCache.get(passage) ?? readParts(passage.text);
  figureCache.set(passage, printed);
  return printed;
}

/** Each part of a joined passage is read alone, so that one table's scale never reaches another's figures. */
function readParts(text: string): SourceFigure[] {
  return splitAt(text, new RegExp(PART_SEPARATOR, 'g')).flatMap(({ start, end }) =>
    readSourceFigures(text.slice(start, end)).map((figure) => ({
      ...figure,
      start: start + figure.start,
      end: start + figure.end,
    })),
  );
}

export function joinPassages(parts: Passage[]): Passage {
  const text = parts.map((part) => part.text).join(PART_SEPARATOR);
  return { id: `p${createHash('sha256').update(text).digest('hex').slice(0, 8)}`, text };
}
