import { createHash } from 'node:crypto';
import type { Location, Mark, Passage } from '../boundary/passage.ts';
import { groupLines, MAX_LENGTH, type PassageLine, splitLongText } from './chunking.ts';
import {
  type Block,
  clip,
  type Field,
  MAX_SOURCE_BYTES,
  type Paragraph,
  type Table,
  unreadableError,
} from './document.ts';
import { CaptionTracker } from './tables/caption.ts';
import { placeRows, renderTable } from './tables/render.ts';

type Content = Omit<Passage, 'id'>;

const MAX_PATH = 300;
const MAX_HEADING = 150;
/** Repeated headers and key paths can make the text far longer than the file. */
const MAX_TEXT = 2 * MAX_SOURCE_BYTES;

/** Splits a document into passages. `salt` goes into each id, so the same words in another document get another id. */
export function splitIntoPassages(blocks: Block[], salt: string): Passage[] {
  const passages: Passage[] = [];
  const copies = new Map<string, number>();
  let length = 0;
  for (const content of cutBlocks(blocks)) {
    length += content.text.length;
    if (length > MAX_TEXT) throw unreadableError(`its text is over ${MAX_TEXT / 2 ** 20} MB. Split it.`);
    passages.push({ id: allocateId(`${salt}\n${content.text}`, copies), ...content });
  }
  return passages;
}

/** `copies` counts the uses of each id, so that a repeated passage finds a free one at once. */
function allocateId(content: string, copies: Map<string, number>): string {
  const id = `p${createHash('sha256').update(content).digest('hex').slice(0, 8)}`;
  const used = copies.get(id) ?? 0;
  copies.set(id, used + 1);
  return used === 0 ? id : allocateId(`${id}\n${used}`, copies);
}

/** A passage holds rows of one table, or the prose between tables, or JSON fields. */
function* cutBlocks(blocks: Block[]): Generator<Content> {
  const captions = new CaptionTracker(blocks);
  let headings: Paragraph[] = [];
  let prose: PassageLine[] = [];
  let previous: Block | undefined;
  for (const block of blocks) {
    // A heading or a scale holds across pages, but says nothing of another sheet, slide or attachment.
    if (previous && identifyPart(previous.location) !== identifyPart(block.location)) {
      headings = [];
      captions.startPart();
    }
    const level = block.kind === 'paragraph' && block.text.length <= MAX_HEADING ? block.level : undefined;
    if (level) headings = [...headings.filter((heading) => (heading.level ?? 0) < level), block as Paragraph];
    const section = block.location?.section ?? headings.findLast(({ text }) => !isAside(text))?.text;
    const location = { ...block.location, ...(section && { section }) };

    if (block.kind === 'table') {
      const table = captions.completeTable(block, headings);
      const isCaption = (line?: PassageLine): boolean =>
        line !== undefined && line.location?.page === location.page && table.caption.includes(line.text);
      while (isCaption(prose.at(-1))) prose.pop();
      yield* cutProse(prose);
      yield* cutTable(table, location);
      prose = [];
    } else if (block.kind === 'field') {
      for (const line of renderField(block, previous?.kind === 'field' ? previous.path : []))
        prose.push({ ...line, location });
    } else {
      const followsHeading = previous?.kind === 'paragraph' && previous.level !== undefined;
      const context = headings
        .filter((heading) => heading !== block)
        .slice(-2)
        .map((heading) => heading.text);
      const labels = headings.slice(-1).map((heading) => `heading > ${heading.text}`);
      const cost = followsHeading ? 3 : level ? 0 : 1;
      for (const text of splitLongText(block.text))
        prose.push({ text, labels, context, cost, location, box: block.box });
      captions.addParagraph(block);
    }
    previous = block;
  }
  yield* cutProse(prose);
}

function identifyPart({ attachment, sheet, slide }: Location = {}): string {
  return `${attachment}\n${sheet}\n${slide}`;
}

/** A passage may run over several sections, but it has only one of everything else that a location names. */
function* cutProse(lines: PassageLine[]): Generator<Content> {
  const identify = ({ location = {} }: PassageLine): string =>
    `${identifyPart(location)}\n${location.page}\n${location.range}\n${location.ocr}`;
  const places = lines.map(identify);
  for (let start = 0, end = 1; start < lines.length; end++) {
    if (places[end] === places[start]) continue;
    for (const group of groupLines(lines.slice(start, end))) yield joinLines(group, group[0]?.location ?? {});
    start = end;
  }
}

function* cutTable(table: Table, location: Location): Generator<Content> {
  for (const { head, lines } of renderTable(table)) {
    for (const group of groupLines(lines)) {
      const [first, last] = [group[0]?.row.number, group.at(-1)?.row.number];
      const range = head.letters && first && `${head.letters[0]}${first}:${head.letters.at(-1)}${last}`;
      yield {
        ...joinLines(group, range ? { ...location, range } : location),
        table: { ...head, rows: placeRows(group) },
      };
    }
  }
}

function joinLines(lines: PassageLine[], location: Location): Content {
  const context = lines[0]?.context ?? [];
  const labels = [...new Set(lines.flatMap((line) => line.labels))];
  const marks: Mark[] = [];
  let start = context.reduce((sum, line) => sum + line.length + 1, 0);
  let section = location.section;
  for (const { text, box, location: own = location } of lines) {
    const isNewSection = own.section !== section;
    if (box || isNewSection) marks.push({ start, ...(isNewSection && { section: own.section }), ...(box && { box }) });
    section = own.section;
    start += text.length + 1;
  }
  const text = [...context, ...lines.map((line) => line.text)].join('\n');
  return { text, ...(labels.length > 0 && { labels }), location, ...(marks.length > 0 && { marks }) };
}

/** A cut costs less where a field shares fewer keys with the previous one, which keeps records whole. */
function renderField({ path, text }: Field, before: string[]): PassageLine[] {
  const cost = path.findIndex((key, depth) => key !== before[depth]);
  const whole = path.join(' > ').replaceAll(' > [', '[');
  const name = whole.length > MAX_PATH ? `…${whole.slice(-MAX_PATH)}` : whole;
  const labels = [clip(path.filter((key) => !/^\[\d+\]$/.test(key)).join(' > '), MAX_PATH)].filter(Boolean);
  return splitLongText(text, MAX_LENGTH - name.length).map((part) => ({
    text: name ? `${name}: ${part}` : part,
    labels,
    context: [],
    cost,
  }));
}

/** A line such as "(In millions)" may be set like a heading, but names no section. */
function isAside(heading: string): boolean {
  return /^\(.*\)$/.test(heading);
}
