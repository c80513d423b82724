import { type Block, type Document, unreadableError } from '../../document.ts';
import { BOLD_LEVEL } from '../html.ts';
import { readGraphic } from './drawing.ts';
import { formatNumeral } from './numerals.ts';
import { openPackage, type Part } from './package.ts';
import { joinRuns } from './runs.ts';
import { WordNumbering } from './word-numbering.ts';
import { listWordRuns, type WordRun } from './word-runs.ts';
import { findHeadingLevel, WordStyles } from './word-styles.ts';
import { convertWordTable } from './word-table.ts';
import { findChild, findValue, isTrue, listChildren, listDescendants, type XmlElement } from './xml.ts';

interface Notes {
  part?: Part;
  /** The notes that nothing has referred to yet, by id. */
  unread: Map<string | undefined, XmlElement>;
  format: string;
  count: number;
}

const MAX_HEADING = 150;
const PAGE_NUMBER = /^\W*(?:page )?\d+(?: ?(?:of|\/) ?\d+)?\W*$/i;

export function readDocx(bytes: Buffer): Document {
  const main = openPackage(bytes, 'Word file').openMain();
  const reader = new WordReader(main);
  const body = reader.readBlocks(main.read(), main);
  if (body.length === 0) {
    throw unreadableError('the Word file has no text. If it holds pictures of pages, save it as PDF.');
  }
  const blocks = [...body, ...reader.readMargin('header'), ...reader.readMargin('footer')];
  return { blocks, warnings: [...reader.warnings] };
}

class WordReader {
  readonly warnings = new Set<string>();
  readonly #main: Part;
  readonly #styles: WordStyles;
  readonly #numbering: WordNumbering;
  readonly #notes: Map<string, Notes>;
  readonly #fields: boolean[] = [];

  constructor(main: Part) {
    this.#main = main;
    this.#styles = new WordStyles(main.findRelated('styles')?.read());
    this.#numbering = new WordNumbering(main.findRelated('numbering')?.read());
    this.#notes = new Map([
      ['footnoteReference', loadNotes(main.findRelated('footnotes'), 'decimal')],
      ['endnoteReference', loadNotes(main.findRelated('endnotes'), 'lowerRoman')],
    ]);
  }

  /**
   * Reads paragraphs and tables in order. Notes and text boxes follow the paragraph that they belong to, unless
   * `deferred` is given to collect them, as a table does for its cells.
   */
  readBlocks(parent: XmlElement, part: Part, deferred?: Block[][]): Block[] {
    const groups: Block[][] = [];
    const runs: WordRun[][] = [];
    const elements = listBlockElements(parent);
    for (const [index, element] of elements.entries()) {
      const asides = deferred ?? [];
      if (element.name === 'tbl') groups.push(convertWordTable(element, (cell) => this.readBlocks(cell, part, asides)));
      else if (element.name === 'altChunk') {
        this.warnings.add('A document that was inserted into it was not read. Open it in Word and save it again.');
      } else {
        const paragraphStyles = this.#styles.listChain(findValue(element, 'pPr', 'pStyle'));
        const readAside = (aside: XmlElement): string => this.#readAside(aside, part, asides);
        runs.push(listWordRuns(element, { styles: this.#styles, paragraphStyles, fields: this.#fields, readAside }));
        // Deleting the mark at the end of a paragraph joins it to the next, and removes its number.
        const isJoined = isMarkDeleted(element) && (elements[index + 1]?.name === 'p' || runs.flat().length === 0);
        if (!isJoined) groups.push(this.#buildParagraph(runs.splice(0).flat(), [element, ...paragraphStyles]));
      }
      if (!deferred) groups.push(asides.flat());
    }
    return groups.flat();
  }

  /** Reads what the pages' headers or footers say, once. */
  readMargin(type: 'header' | 'footer'): Block[] {
    const blocks = this.#main.listRelated(type).flatMap((part) => this.readBlocks(part.read(), part));
    const distinct = new Map(blocks.map((block) => [JSON.stringify(block), block]));
    const section = `Page ${type}`;
    return [...distinct.values()].flatMap((block): Block[] => {
      if (block.kind !== 'paragraph') return [{ ...block, location: { section } }];
      return PAGE_NUMBER.test(block.text)
        ? []
        : [{ kind: 'paragraph', text: `${section}: ${block.text}`, location: { section } }];
    });
  }

  #buildParagraph(runs: WordRun[], holders: XmlElement[]): Block[] {
    const number = this.#numbering.countParagraph(holders);
    const words = joinRuns(runs);
    if (!words) return [];
    const text = number ? joinRuns([{ text: `${number} ${words}` }]) : words;
    const isBold = number !== '•' && runs.every((run) => run.isBold || !run.text.trim());
    const level = findHeadingLevel(holders) ?? (isBold ? BOLD_LEVEL : undefined);
    return [{ kind: 'paragraph', text, level: text.length > MAX_HEADING ? undefined : level }];
  }

  #readAside(element: XmlElement, part: Part, asides: Block[][]): string {
    const notes = this.#notes.get(element.name);
    if (notes) return this.#readNote(element, notes, asides);
    const boxes = listDescendants(element, 'txbxContent').flatMap((box) => this.readBlocks(box, part));
    asides.push(boxes.map(demoteHeading), readGraphic(element, part));
    if (element.name === 'object') {
      this.warnings.add('An embedded object, such as a spreadsheet, was not read. Save it as a file of its own.');
    }
    return '';
  }

  #readNote({ attributes }: XmlElement, notes: Notes, asides: Block[][]): string {
    const note = notes.unread.get(attributes.id);
    if (!note || !notes.part) return '';
    notes.unread.delete(attributes.id);
    const mark = isTrue(attributes.customMarkFollows) ? '' : `^${formatNumeral(++notes.count, notes.format)}`;
    const blocks = this.readBlocks(note, notes.part).map(demoteHeading);
    if (mark && blocks[0]?.kind === 'paragraph') blocks[0].text = `${mark} ${blocks[0].text}`;
    asides.push(blocks);
    return mark;
  }
}

function loadNotes(part: Part | undefined, format: string): Notes {
  const unread = new Map(listChildren(part?.read()).map((note) => [note.attributes.id, note]));
  return { part, unread, format, count: 0 };
}

/** Lists paragraphs and tables, including those inside content controls and tracked insertions. */
function listBlockElements(parent: XmlElement): XmlElement[] {
  return listChildren(parent).flatMap((child) => {
    if (child.name === 'del' || child.name === 'moveFrom') return [];
    return ['p', 'tbl', 'altChunk'].includes(child.name) ? child : listBlockElements(child);
  });
}

function isMarkDeleted(paragraph: XmlElement): boolean {
  return ['del', 'moveFrom'].some((change) => findChild(paragraph, 'pPr', 'rPr', change));
}

/** A heading in a text box or a note must not become the section of the text that follows it. */
function demoteHeading(block: Block): Block {
  return block.kind === 'paragraph' ? { ...block, level: undefined } : block;
}
