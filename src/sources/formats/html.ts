import { Parser } from 'htmlparser2';
import {
  type Block,
  checkPartCount,
  cleanText,
  type Document,
  parseMetadataDate,
  unreadableError,
} from '../document.ts';
import { convertHtmlTable, type HtmlTable } from './html-table.ts';

type Attributes = Record<string, string | undefined>;

/** An open element: what it passes on to its children, and what to do when it closes. */
interface Element {
  hidden: boolean;
  bold: boolean;
  preformatted: boolean;
  level?: number;
  /** The list that receives its paragraphs: that of the document, a cell or a caption. */
  blocks: Block[];
  table?: HtmlTable;
  close?: () => void;
}

/** The limit is high because old pages leave a `<font>` open in every paragraph. */
const MAX_DEPTH = 10_000;
const MAX_HEADING = 150;
/** Filings have no heading tags, so a line in bold counts as a heading one level below `<h6>`. */
export const BOLD_LEVEL = 7;

const toNameSet = (list: string): Set<string> => new Set(list.split(' '));
const HIDDEN_TAGS = toNameSet(
  'script style template title svg iframe noembed noframes datalist ix:header ix:hidden xml',
);
const LINE_BREAKING_TAGS = toNameSet(
  'address article aside blockquote body br button caption center dd details div dl dt fieldset figcaption figure ' +
    'footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol option p pre section summary table td th tr ul',
);
const STRIKETHROUGH_TAGS = toNameSet('s del strike');
const DATE_NAMES = toNameSet(
  'article:published_time datepublished date dc.date dc.date.issued dcterms.date dcterms.issued pubdate ' +
    'publishdate publish-date citation_publication_date citation_date',
);
const HIDING_STYLE = /(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)/i;
const BOLD_STYLE = /font-weight\s*:\s*(?:bold|[6-9]00)/i;
const RAISED_STYLE = /vertical-align\s*:\s*super|position\s*:\s*relative;\s*top\s*:\s*-/i;

export function readHtml(html: string): Document {
  const reader = new HtmlReader();
  new Parser(reader, { recognizeSelfClosing: true }).end(html);
  return reader.document;
}

class HtmlReader {
  readonly document: Document = { blocks: [] };
  #element: Element = { hidden: false, bold: false, preformatted: false, blocks: this.document.blocks };
  readonly #ancestors: Element[] = [];
  #count = 0;
  #line = '';
  #lineIsBold = true;
  /** The text of the open title or script. */
  #hiddenText = '';

  onopentag(name: string, attributes: Attributes): void {
    checkPartCount(++this.#count, 'elements');
    const parent = this.#element;
    const style = attributes.style ?? '';
    const hidden =
      parent.hidden || HIDDEN_TAGS.has(name) || attributes.hidden !== undefined || HIDING_STYLE.test(style);
    if (!hidden && LINE_BREAKING_TAGS.has(name)) this.#endLine();
    if (this.#ancestors.push(parent) > MAX_DEPTH) {
      throw unreadableError(
        `its elements are nested more than ${MAX_DEPTH.toLocaleString('en')} deep. Save the page as text or PDF.`,
      );
    }
    this.#element = {
      hidden,
      bold: parent.bold || name === 'b' || name === 'strong' || BOLD_STYLE.test(style),
      preformatted: parent.preformatted || name === 'pre',
      level: /^h[1-6]$/.test(name) ? Number(name[1]) : parent.level,
      blocks: parent.blocks,
      table: parent.table,
    };
    if (!parent.hidden) this.#readMetadata(name, attributes);
    if (hidden) return;
    this.#buildTable(name, attributes);
    if (STRIKETHROUGH_TAGS.has(name)) this.#encloseInMarks('~~');
    if (name === 'sup' || RAISED_STYLE.test(style)) this.#markFootnoteNumber();
  }

  ontext(text: string): void {
    if (this.#element.hidden) {
      this.#hiddenText += text;
      return;
    }
    for (const [index, line] of (this.#element.preformatted ? text.split('\n') : [text]).entries()) {
      if (index > 0) this.#endLine();
      this.#line += line;
      if (!this.#element.bold && /\S/.test(line)) this.#lineIsBold = false;
    }
  }

  onclosetag(name: string): void {
    if (!this.#element.hidden && LINE_BREAKING_TAGS.has(name)) this.#endLine();
    this.#element.close?.();
    this.#hiddenText = '';
    this.#element = this.#ancestors.pop() ?? this.#element;
  }

  onend(): void {
    this.#endLine();
  }

  #endLine(): void {
    const text = this.#line && cleanText(this.#line);
    const level = this.#element.level ?? (this.#lineIsBold ? BOLD_LEVEL : undefined);
    if (text)
      this.#element.blocks.push({ kind: 'paragraph', text, level: text.length > MAX_HEADING ? undefined : level });
    this.#line = '';
    this.#lineIsBold = true;
  }

  /** Marks the element's text on both sides, so that a struck-out price is not read as the current price. */
  #encloseInMarks(mark: string): void {
    this.#line += ` ${mark}`;
    this.#element.close = () => {
      this.#line += `${mark} `;
    };
  }

  /** Marks a raised number with `^`, so that a footnote's number does not become the last digit of a figure. */
  #markFootnoteNumber(): void {
    const before = this.#line;
    this.#line = '';
    const { blocks } = this.#element;
    const count = blocks.length;
    this.#element.close = () => {
      const isNumber = blocks.length === count && /^\d{1,2}$/.test(this.#line);
      this.#line = before + (isNumber && before ? `^${this.#line}` : this.#line);
    };
  }

  #buildTable(name: string, attributes: Attributes): void {
    const element = this.#element;
    const { table } = element;
    if (name === 'table') {
      const opened: HtmlTable = { caption: [], rows: [] };
      element.table = opened;
      element.close = () => {
        for (const block of convertHtmlTable(opened)) element.blocks.push(block);
      };
    } else if (table && name === 'caption') element.blocks = table.caption;
    else if (table && name === 'tr') table.rows.push([]);
    else if (table && (name === 'td' || name === 'th')) {
      if (table.rows.length === 0) table.rows.push([]);
      element.blocks = [];
      table.rows.at(-1)?.push({
        blocks: element.blocks,
        colspan: parseSpanAttribute(attributes.colspan),
        rowspan: parseSpanAttribute(attributes.rowspan),
        isHeader: name === 'th',
      });
    }
  }

  #readMetadata(name: string, attributes: Attributes): void {
    const { document } = this;
    if (name === 'title') {
      this.#hiddenText = '';
      this.#element.close = () => {
        document.title ||= cleanText(this.#hiddenText);
      };
    } else if (name === 'script' && attributes.type === 'application/ld+json') {
      this.#element.close = () => {
        document.date ??= parseMetadataDate(/"datePublished"\s*:\s*"([^"]{0,60})"/.exec(this.#hiddenText)?.[1]);
      };
    } else if (name === 'meta' || name === 'time') {
      const key = attributes.property ?? attributes.name ?? attributes.itemprop ?? '';
      if (DATE_NAMES.has(key.toLowerCase()))
        document.date ??= parseMetadataDate(attributes.content ?? attributes.datetime);
    }
  }
}

function parseSpanAttribute(attribute: string | undefined): number {
  return Math.min(Math.max(Number.parseInt(attribute ?? '', 10) || 1, 1), 1000);
}
