import { cleanText, type Document } from '../document.ts';
import { groupIntoBlocks, type Line } from '../layout.ts';

const TAB = 8;
/** Dot leaders, and the marks that lay out tables and pages in the SEC's text filings. */
const FILLER = /(?:\. ?){4,200}|<\/?(?:TABLE|CAPTION|S|C|FN|PAGE)>/g;

/** Reads plain text. Its columns, if it has any, may be lined up with spaces or separated by tabs or bars. */
export function readPlainText(text: string): Document {
  const lines: Line[] = [];
  let spaced = true;
  for (const typed of text.split('\n')) {
    const raw = typed.replace(FILLER, (filler) => ' '.repeat(filler.length));
    const cells = /\S[\t|]|\| /.test(raw) ? splitAtDelimiters(raw) : splitAtGaps(raw.replaceAll('\t', ' '.repeat(TAB)));
    const isBlank = !/[^\s\-=_|:+]/.test(raw);
    if (!isBlank) lines.push({ cells, spaced });
    spaced = isBlank;
  }
  return { blocks: groupIntoBlocks(lines) };
}

function splitAtDelimiters(line: string): Line['cells'] {
  const cells = line.split(/[\t|]/).map((text, start) => ({ text: cleanText(text), start, end: start + 1 }));
  return cells.filter((cell) => cell.text);
}

function splitAtGaps(line: string): Line['cells'] {
  const cells: Line['cells'] = [];
  let start = 0;
  // Two spaces after a sentence are a typist's habit, not a gap between columns.
  for (const part of line.split(/( {3,}|(?<![.?!:]) {2})/)) {
    if (part.trim()) cells.push({ text: cleanText(part), start, end: start + part.length });
    start += part.length;
  }
  return cells;
}
