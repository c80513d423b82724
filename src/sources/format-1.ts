import type { Source } from '../boundary/claim.ts';
import { CELL_SEPARATOR, type Passage, type PassageTable, type TableRow } from '../boundary/passage.ts';
import { isSectionRow } from './tables/cells.ts';
import { readCaptionUnits } from './tables/render.ts';
import { countHeaderRows } from './tables/table.ts';

const restored = new WeakMap<Source, Source>();

/**
 * Gives the passages of a source that was stored in format 1 their tables back. Those have only their text, so this is
 * the one place where a table is read from its rendering. A source of a later format is returned as it is.
 */
export function restorePassages(source: Source): Source {
  if (source.passages[0]?.location) return source;
  const whole = restored.get(source) ?? { ...source, passages: source.passages.map(restorePassage) };
  restored.set(source, whole);
  return whole;
}

export function restorePassage(passage: Passage): Passage {
  if (passage.location) return passage;
  const table = parseTable(passage.text);
  return { ...passage, location: {}, ...(table && { table }) };
}

/** A table's passage ends with its rows, which all have the same number of cells. The lines above are its caption. */
function parseTable(text: string): PassageTable | undefined {
  const lines = text.split('\n');
  const split = lines.map((line) => line.split(CELL_SEPARATOR));
  const width = split.at(-1)?.length ?? 0;
  if (width < 2) return undefined;
  const first = split.findLastIndex((cells) => cells.length !== width) + 1;
  const caption = lines.slice(0, first);
  const body = first + countHeaderRows(split.slice(first), 0);

  let start = lines.slice(0, body).reduce((offset, line) => offset + line.length + 1, 0);
  let section: string | undefined;
  const rows = split.slice(body).map((cells): TableRow => {
    const row = { start, cells, section: isSectionRow(cells) ? undefined : section };
    start += cells.join(CELL_SEPARATOR).length + 1;
    if (isSectionRow(cells)) section = cells[0];
    else if (/^total\b/i.test(cells[0] ?? '')) section = undefined;
    return row;
  });
  return { caption, header: split.slice(first, body), rows, ...readCaptionUnits(caption) };
}
