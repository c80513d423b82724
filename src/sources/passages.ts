import { createHash } from 'node:crypto';
import type { Passage } from '../boundary/claim.ts';
import { groupLines, MAX_LENGTH, type PassageLine, splitLongText } from './chunking.ts';
import { type Block, clip, type Field, MAX_SOURCE_BYTES, type Paragraph, unreadableError } from './document.ts';
import { CaptionTracker } from './tables/caption.ts';
import { renderTable } from './tables/render.ts';

const MAX_PATH = 300;
const MAX_HEADING = 150;
/** Repeated headers and key paths can make the text far longer than the file. */
const MAX_TEXT = 2 * MAX_SOURCE_BYTES;

/** Splits a document into passages. `salt` goes into each id, so the same words in another document get another id. */
export function splitIntoPassages(blocks: Block[], salt: string): Passage[] {
  const passages: Passage[] = [];
  const copies = new Map<string, number>();
  let length = 0;
  for (const run of groupBlocks(blocks)) {
    for (const lines of groupLines(run)) {
      const text = [...(lines[0]?.context ?? []), ...lines.map((line) => line.text)].join('\n');
      length += text.length;
      if (length > MAX_TEXT) throw unreadableError(`its text is over ${MAX_TEXT / 2 ** 20} MB. Split it.`);
      const labels = [...new Set(lines.flatMap((line) => line.labels))];
      passages.push({ id: allocateId(`${salt}\n${text}`, copies), text, ...(labels.length > 0 && { labels }) });
    }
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

/** Groups blocks into runs of lines that may share a passage: a table, the prose between tables, or JSON fields. */
function* groupBlocks(blocks: Block[]): Generator<PassageLine[]> {
  const captions = new CaptionTracker(blocks);
  let headings: Paragraph[] = [];
  let run: PassageLine[] = [];
  let previous: Block | undefined;
  for (const block of blocks) {
    if (block.kind === 'table') {
      const table = captions.completeTable(block, headings);
      while (run.length > 0 && table.caption.includes(run.at(-1)?.text ?? '')) run.pop();
      yield run;
      yield* renderTable(table);
      run = [];
    } else if (block.kind === 'field') {
      for (const line of renderField(block, previous?.kind === 'field' ? previous.path : [])) run.push(line);
    } else {
      const level = block.text.length <= MAX_HEADING ? block.level : undefined;
      if (level) headings = [...headings.filter((heading) => (heading.level ?? 0) < level), block];
      const followsHeading = previous?.kind === 'paragraph' && previous.level !== undefined;
      const context = headings
        .filter((heading) => heading !== block)
        .slice(-2)
        .map((heading) => heading.text);
      const labels = headings.slice(-1).map((heading) => `heading > ${heading.text}`);
      const cost = followsHeading ? 3 : level ? 0 : 1;
      for (const text of splitLongText(block.text)) run.push({ text, labels, context, cost });
      captions.addParagraph(block);
    }
    previous = block;
  }
  yield run;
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
