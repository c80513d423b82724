import type { Source } from '../boundary/claim.ts';
import type { Location, Passage } from '../boundary/passage.ts';

/** A heading, a sheet or the title of a table, with the passages that it covers. */
export interface OutlineEntry {
  title: string;
  location: Location;
  /** The indexes of its first passage, and of the one after its last. */
  start: number;
  end: number;
}

const MAX_TITLE = 100;

const outlines = new WeakMap<Passage[], OutlineEntry[]>();

/** Lists the parts of a source in their order. A source with no headings and no tables has none. */
export function buildOutline({ passages }: Source): OutlineEntry[] {
  const entries = outlines.get(passages) ?? listEntries(passages);
  outlines.set(passages, entries);
  return entries;
}

function listEntries(passages: Passage[]): OutlineEntry[] {
  const entries: OutlineEntry[] = [];
  let section: OutlineEntry | undefined;
  let table: OutlineEntry | undefined;
  for (const [index, passage] of passages.entries()) {
    const { location = {}, marks = [] } = passage;
    const extend = (open: OutlineEntry | undefined, title: string): OutlineEntry => {
      const entry = open?.title === title ? open : { title, location, start: index, end: index };
      if (entry !== open) entries.push(entry);
      entry.end = index + 1;
      return entry;
    };
    const headings = [location.section ?? location.sheet ?? location.attachment, ...marks.map((mark) => mark.section)];
    for (const heading of headings) if (heading) section = extend(section, heading);
    const caption = passage.table?.caption.find((line) => isTableTitle(line, section));
    table = caption ? extend(table, caption) : undefined;
  }
  return entries;
}

/** A caption also holds the headings above the table, and notes in brackets such as "(in millions)". */
function isTableTitle(line: string, section: OutlineEntry | undefined): boolean {
  return line.length <= MAX_TITLE && line !== section?.title && !line.startsWith('(');
}
