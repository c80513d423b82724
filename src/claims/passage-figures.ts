import { createHash } from 'node:crypto';
import type { Passage } from '../boundary/passage.ts';
import { readSourceFigures, type SourceFigure } from './source-figures.ts';

export const PART_SEPARATOR = '\n…\n';

const figureCache = new WeakMap<Passage, SourceFigure[]>();

/** Returns the figures of a passage. They are cached, since many claims may cite one passage. */
export function readPassageFigures(passage: Passage): SourceFigure[] {
  const printed = figureCache.get(passage) ?? readSourceFigures(passage);
  figureCache.set(passage, printed);
  return printed;
}

/** Makes one passage of several. Each is read alone, so that one table's scale never reaches another's figures. */
export function joinPassages(parts: Passage[]): Passage {
  const text = parts.map((part) => part.text).join(PART_SEPARATOR);
  const joined = {
    id: `p${createHash('sha256').update(text).digest('hex').slice(0, 8)}`,
    text,
    location: parts[0]?.location,
  };
  let next = 0;
  const figures = parts.flatMap((part) => {
    const offset = next;
    next += part.text.length + PART_SEPARATOR.length;
    return readPassageFigures(part).map((figure) => ({
      ...figure,
      start: offset + figure.start,
      end: offset + figure.end,
    }));
  });
  figureCache.set(joined, figures);
  return joined;
}
