import { type Block, clip, type Paragraph, type Table } from '../document.ts';
import { isFigure, statesScale } from './cells.ts';

const MAX_LINE = 250;
const MAX_TITLE = 120;
const MAX_TITLES = 3;
const MAX_LABELS = 5;
/** How many paragraphs above a table are searched for its scale. */
const SCALE_REACH = 6;
/** A short line that occurs this often in a document is treated as a running head. */
const MIN_RUNNING_HEAD_COUNT = 5;

const PAGE_NUMBER = /^(?:page |[A-Z]{1,2}-|[-–] ?)?\d{1,3}(?: of \d{1,3}|\.| ?[-–])?$|^.{1,100} \| \d{1,3}$/i;
const FOOTNOTE = /^(?:\(\w{1,2}\)|\^\d|[*†‡]|[-_—]{3,}$)|\(continued\)$/i;
const SENTENCE_END = /(?<=\p{Ll}{2}\.|[\d)]\.) (?=\p{Lu})/u;
/** Matches a scale stated for all tables: "Tabular amounts are in millions", "in thousands unless otherwise noted". */
const FOR_ALL_TABLES = /\b(?:tabular|in (?:the )?tables|all (?:\w+ )?(?:amounts|figures|tables)|otherwise)\b/i;
const SCALE_ALONE = /^\(.*\)$|^(?:\w+ ){0,2}(?:amounts|dollars|figures) in /i;
const NEW_PART = /^(?:item \d{1,2}[a-c]?|part [iv]{1,3})\b/i;

/** Follows a document from the top, and gives each table the lines that say what it holds and in what scale. */
export class CaptionTracker {
  readonly #counts = new Map<string, number>();
  /** The paragraphs since the last table, without page numbers and running heads. */
  #above: Paragraph[] = [];
  #inPageBreak = false;
  #previous: Table | undefined;
  /** A scale that is stated once for a whole part of the document. */
  #defaultScale: string | undefined;

  constructor(blocks: Block[]) {
    for (const block of blocks) {
      if (block.kind !== 'paragraph' || block.text.length > MAX_TITLE) continue;
      this.#counts.set(block.text, (this.#counts.get(block.text) ?? 0) + 1);
    }
  }

  addParagraph(paragraph: Paragraph): void {
    const { text } = paragraph;
    this.#inPageBreak =
      PAGE_NUMBER.test(text) || (this.#inPageBreak && this.#isRunningHead(text) && !statesScale(text));
    if (this.#inPageBreak) return;
    const last = this.#above.at(-1)?.text ?? '';
    // A scale on a line of its own that is followed by prose, not by a table, is for all the tables below.
    if (text.length > MAX_TITLE && last.length <= MAX_TITLE && SCALE_ALONE.test(last) && statesScale(last)) {
      this.#defaultScale = last;
    }
    const scale = findScaleSentence(text);
    if (scale && FOR_ALL_TABLES.test(scale) && !/\b(?:following|below)\b/i.test(scale)) this.#defaultScale = scale;
    else if (!scale && text.length <= MAX_TITLE && NEW_PART.test(text) && !this.#isRunningHead(text))
      this.#defaultScale = undefined;
    this.#above.push(paragraph);
  }

  /** Forgets what came before, because another sheet, slide or attachment begins. */
  startPart(): void {
    this.#above = [];
    this.#previous = undefined;
    this.#defaultScale = undefined;
  }

  /** Returns the table with its full caption. `headings` are the headings of the sections that contain it. */
  completeTable(table: Table, headings: Paragraph[]): Table {
    const above = this.#above;
    const isNamedAnew = table.caption.some((line) => !this.#previous?.caption.includes(clip(line, MAX_LINE)));
    const width = table.rows[0]?.length ?? 0;
    const lacksHeader = table.header.length === 0 && this.#previous?.rows[0]?.length === width;
    const between = above.filter(({ text }) => !this.#isAside(text));
    // In a PDF, a few long labels without figures can break a table in two.
    const isBroken = lacksHeader && width > 2 && between.length <= MAX_LABELS && between.every(mayBeLabel);
    const before = !isNamedAnew && (between.length === 0 || isBroken) ? this.#previous : undefined;
    const header = before && lacksHeader ? before.header : table.header;
    const lines = before && above.length === 0 ? [...before.caption] : collectTitles(table, above, headings);

    let scaleInferred = before && above.length === 0 ? before.scaleInferred : table.scaleInferred;
    if (![...lines, ...header.flat()].some(statesScale)) {
      const near = [...headings, ...above.slice(-SCALE_REACH)].map(({ text }) => text);
      const texts = [...(before?.caption ?? []), ...near, ...table.caption];
      const scale =
        texts.map(findScaleSentence).findLast(Boolean) ?? (holdsMoney(table) ? this.#defaultScale : undefined);
      if (scale) lines.push(scale);
      if (scale && !table.caption.some(statesScale)) scaleInferred = true;
    }
    this.#above = [];
    const caption = lines.filter((line, index) => lines.lastIndexOf(line) === index);
    this.#previous = { ...table, header, caption, scaleInferred };
    return this.#previous;
  }

  /** Whether a line is a footnote or a running head, either of which can come between two parts of one table. */
  #isAside(text: string): boolean {
    return FOOTNOTE.test(text) || this.#isRunningHead(text);
  }

  #isRunningHead(text: string): boolean {
    return (this.#counts.get(text) ?? 0) >= MIN_RUNNING_HEAD_COUNT;
  }
}

function mayBeLabel({ text, level }: Paragraph): boolean {
  return level === undefined && text.length <= MAX_LINE && !/\.$|\b(?:table|follow)/i.test(text);
}

function collectTitles(table: Table, above: Paragraph[], headings: Paragraph[]): string[] {
  const lines: string[] = [];
  const page = above.at(-1)?.location?.page;
  for (const { text, location } of above.slice(-MAX_TITLES).reverse()) {
    if (location?.page !== page) break;
    const isTitle = text.length <= MAX_TITLE && (!text.endsWith('.') || statesScale(text));
    if (isTitle) lines.unshift(text);
    else {
      if (lines.length === 0 && introducesTable(text)) lines.unshift(takeLastSentence(text));
      break;
    }
  }
  const heading = headings.slice(-1).map(({ text }) => text);
  return [...heading, ...lines, ...table.caption.slice(-MAX_TITLES).map((line) => clip(line, MAX_LINE))];
}

function holdsMoney({ rows }: Table): boolean {
  return rows.some((row) => row.some((cell) => /\p{Sc}/u.test(cell) && isFigure(cell)));
}

function introducesTable(text: string): boolean {
  return (
    text.endsWith(':') || /\b(?:table|follow)/i.test(takeLastSentence(text)) || statesScale(takeLastSentence(text))
  );
}

function takeLastSentence(text: string): string {
  const tail = text.slice(-MAX_LINE);
  const last = tail.split(SENTENCE_END).at(-1) ?? '';
  return last === tail && tail !== text ? `…${tail.slice(tail.indexOf(' ') + 1)}` : last;
}

/** Finds the last sentence that states a scale. Of a long sentence, only the part that states it is returned. */
function findScaleSentence(text: string): string | undefined {
  if (!statesScale(text)) return undefined;
  const sentence = text.split(SENTENCE_END).findLast(statesScale) ?? '';
  if (sentence.length <= MAX_LINE) return sentence || undefined;
  return [...(sentence.match(/\([^()]{1,200}\)/g) ?? []), takeLastSentence(sentence)].find(statesScale);
}
