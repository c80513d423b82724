import type { Box, Location } from '../../boundary/passage.ts';
import type { Block, Paragraph } from '../document.ts';
import { escapeCell } from '../tables/cells.ts';
import { type Stretch, splitAtTables } from './find-tables.ts';
import {
  findMedian,
  measureExtent,
  measureOverlap,
  type PrintedPage,
  type Rect,
  type Turn,
  toBox,
  turnSize,
  turnUpright,
} from './geometry.ts';
import { createLineJoiner, type JoinLines } from './hyphens.ts';
import { buildLines, type Line, measureDrop, measureLines } from './lines.ts';
import { groupIntoParagraphs, type ProseStyle } from './paragraphs.ts';
import { splitIntoRegions } from './reading-order.ts';
import { type RuledTable, takeRuledTables } from './ruled-tables.ts';
import { type PageLines, removeRunningHeads } from './running-heads.ts';
import { buildTable, type PrintedTable } from './table.ts';

/** The lines of a page that run in one direction, with the page turned so that they are upright. */
interface Layer extends PageLines {
  page: PrintedPage;
  turn: Turn;
}

/** A block, with the font size that tells the body of a page from its footnotes. */
interface SizedBlock {
  block: Block;
  size: number;
}

/** Some lines that are read from top to bottom, and the ruled tables among them. */
interface Region {
  lines: Line[];
  tables: RuledTable[];
}

interface RegionContext {
  location: Location;
  locate(lines: Line[]): Box;
  rules: Rect[];
  style: Pick<ProseStyle, 'bodySize' | 'joinLines'>;
}

const DEFAULT_LEADING = 1.25;
const MIN_PROSE_LINE = 40;
const MAX_CARRIED = 600;
const SENTENCE_END =
  /(?<!\b(?:\p{Lu}|Inc|Co|Corp|Ltd|No|Mr|Ms|Dr|vs|e\.g|i\.e))[.!?]["”’)]*(?= [^\p{Ll}\d]|$)|[。！？]|:$/u;

/** Reads printed pages into headings, paragraphs and tables, in reading order. */
export function layOutPages(pages: PrintedPage[]): Block[] {
  const layers = pages.flatMap(splitIntoLayers);
  const printedNumbers = removeRunningHeads(layers, pages.length);
  const lines = layers.flatMap((layer) => layer.lines);
  const joinLines = createLineJoiner(lines.map(({ text }) => text));
  const bodySize = findBodySize(lines) ?? 10;
  let previous: RuledTable | undefined;
  const regions = layers.flatMap((layer) => {
    const { page, turn } = layer;
    const { number, label = printedNumbers.get(number), ocr } = page;
    const location = { page: number, ...(label && label !== `${number}` && { pageLabel: label }), ...(ocr && { ocr }) };
    // One file may join documents that are set in different sizes.
    const style = { bodySize: findBodySize(layer.lines.filter(isProseLine), 5) ?? bodySize, joinLines };
    const rules = page.rules.map((rule) => turnUpright(rule, turn, page));
    const { tables, lines: free } = takeRuledTables(layer.lines, { rules, joinLines, previous });
    previous = tables.find(({ grid }) => grid.bottom > (layer.lines.at(-1)?.baseline ?? 0));
    const locate = (own: Line[]): Box => toBox(measureLines(own), turn, page);
    return placeTables(
      splitIntoRegions(
        free,
        tables.map(({ grid }) => grid),
      ),
      tables,
    ).map((region) => readRegion(region, { location, locate, rules, style }));
  });
  for (const [index, region] of regions.entries()) finishSentence(regions[index - 1] ?? [], region, joinLines);
  return regions
    .flat()
    .map(({ block }) => block)
    .filter((block) => block.kind !== 'paragraph' || block.text !== '');
}

/** The direction that holds the most text comes first. */
function splitIntoLayers(page: PrintedPage): Layer[] {
  const turns = [...new Set(page.spans.map(({ turn }) => turn))];
  const layers = turns.map((turn) => ({ turn, spans: page.spans.filter((span) => span.turn === turn) }));
  return layers
    .sort((a, b) => b.spans.length - a.spans.length)
    .map(({ turn, spans }) => ({
      page,
      turn,
      number: page.number,
      height: turnSize(page, turn).height,
      lines: buildLines(spans),
    }));
}

function isProseLine({ cells, text }: Line): boolean {
  return cells.length === 1 && text.length >= MIN_PROSE_LINE;
}

/** The size that most characters have, but not a smaller one if a good share are larger, as notes can outweigh text. */
function findBodySize(lines: Line[], minLines = 1): number | undefined {
  if (lines.length < minLines) return undefined;
  let remaining = lines.reduce((sum, { text }) => sum + text.length, 0) * (lines.length > 8 ? 0.7 : 0.5);
  for (const { text, size } of lines.toSorted((a, b) => a.size - b.size)) {
    remaining -= text.length;
    if (remaining <= 0) return size;
  }
  return undefined;
}

function findLeading(lines: Line[]): number {
  const drops = lines.flatMap((line, index) => {
    const above = lines[index - 1];
    return above && isProseLine(above) && /^[\p{Ll}\p{Lo}]/u.test(line.text) ? measureDrop(above, line) : [];
  });
  return Math.min(findMedian(drops) ?? DEFAULT_LEADING, 2.6);
}

/** Puts each ruled table in the last region that has a line above it, or else before them all. */
function placeTables(lines: Line[][], tables: RuledTable[]): Region[] {
  const regions = lines.map((own): Region => ({ lines: own, tables: [] }));
  const first: Region = { lines: [], tables: [] };
  for (const table of tables) {
    const isAbove = (line: Line): boolean => line.baseline < table.grid.top && measureOverlap(line, table.grid) > 0;
    (regions.findLast((region) => region.lines.some(isAbove)) ?? first).tables.push(table);
  }
  return first.tables.length > 0 ? [first, ...regions] : regions;
}

function readRegion({ lines, tables }: Region, { location, locate, rules, style }: RegionContext): SizedBlock[] {
  const prose = { ...style, leading: findLeading(lines), margin: measureExtent(lines).right };
  const toBlock = ({ caption, header, rows }: PrintedTable): SizedBlock => ({
    block: {
      kind: 'table',
      caption,
      header: header.map((cells) => cells.map(escapeCell)),
      rows: rows.map(({ cells }) => cells.map(escapeCell)),
      origins: rows.map((row) => ({ box: locate(row.lines) })),
      location,
    },
    size: Infinity,
  });
  const readStretch = (stretch: Stretch): SizedBlock[] => {
    const table = stretch.isTable && buildTable(stretch.lines, rules, style.joinLines);
    if (table) return [toBlock(table)];
    return groupIntoParagraphs(stretch.lines, prose).map(({ text, level, lines: own }) => ({
      block: { kind: 'paragraph', text, level, location, box: locate(own) },
      size: own[0]?.size ?? 0,
    }));
  };
  return [...tables, undefined].flatMap((table, index) => {
    const [from = -Infinity, to = Infinity] = [tables[index - 1]?.grid.top, table?.grid.top];
    const above = lines.filter(({ baseline }) => baseline >= from && baseline < to);
    return [...splitAtTables(above).flatMap(readStretch), ...(table ? [toBlock(table)] : [])];
  });
}

/** Moves the rest of a sentence that runs on into the next column or page back to where the sentence began. */
function finishSentence(before: SizedBlock[], [first]: SizedBlock[], joinLines: JoinLines): void {
  const last = first && before.findLast(({ size }) => size > first.size * 0.92);
  if (!first || !last || last.size > first.size * 1.08 || !isBodyText(first.block) || !isBodyText(last.block)) return;
  const [start, rest] = [last.block, first.block];
  if (
    start.location?.ocr !== rest.location?.ocr ||
    start.text.length < MIN_PROSE_LINE ||
    /[.!?:;。！？]["”’)]*$/.test(start.text.slice(-4))
  )
    return;
  if (!/^[\p{Ll}\p{Lo}]/u.test(rest.text) && !/(?:[ ]\p{Ll}+|[,-])$/u.test(start.text.slice(-30))) return;
  if (/^(?:[•▪◦●]|\(\w{1,3}\) )/.test(rest.text)) return;
  const end = SENTENCE_END.exec(rest.text.slice(0, MAX_CARRIED + 2));
  const length = end ? end.index + end[0].length : rest.text.length;
  if (length > MAX_CARRIED || (!end && !/^[\p{Ll}\p{Lo}]/u.test(rest.text))) return;
  start.text = joinLines(start.text, rest.text.slice(0, length));
  rest.text = rest.text.slice(length).trim();
}

function isBodyText(block: Block): block is Paragraph {
  return block.kind === 'paragraph' && block.level === undefined;
}
