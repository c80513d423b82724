import { type Document, tidy } from '../document.ts';
import { blocksOfLines, type Line } from '../layout.ts';

const TAB = 8;
/** Dot leaders, and the marks that lay out tables and pages in the SEC's text filings. */
const FILLER = /(?:\. ?){4,200}|<\/?(?:TABLE|CAPTION|S|C|FN|PAGE)>/g;

/** Text whose columns, if it has any, are lined up with spaces or parted by tabs or bars. */
export function readPlainText(text: string): Document {
  const lines: Line[] = [];
  let spaced = true;
  for (const typed of text.split('\n')) {
    const raw = typed.replace(FILLER, (filler) => ' '.repeat(filler.length));
    const cells = /\S[\t|]|\| /.test(raw) ? partedCells(raw) : alignedCells(raw.replaceAll('\t', ' '.repeat(TAB)));
    const isBlank = !/[^\s\-=_|:+]/.test(raw);
    if (!isBlank) lines.push({ cells, spaced });
    spaced = isBlank;
  }
  return { blocks: blocksOfLines(lines) };
}

function partedCells(line: string): Line['cells'] {
  const cells = line.split(/[\t|]/).map((text, start) => ({ text: tidy(text), start, end: start + 1 }));
  return cells.filter((cell) => cell.text);
}

function alignedCells(line: string): Line['cells'] {
  const cells: Line['cells'] = [];
  let start = 0;
  // Two spaces after a sentence are a typist's habit, not a gap between columns.
  for (const part of line.split(/( {3,}|(?<![.?!:]) {2})/)) {
    if (part.trim()) cells.push({ text: tidy(part), start, end: start + part.length });
    start += part.length;
  }
  return cells;
}
