import {
  ExternalHyperlink,
  HeadingLevel,
  type IRunOptions,
  Paragraph,
  type ParagraphChild,
  type Table,
  TextRun,
} from 'docx';
import { formatLocation } from '../../boundary/citation.ts';
import type { EvidenceRow } from '../evidence-rows.ts';
import { toXmlText } from '../office.ts';
import { BULLETS, LIST_LEVELS } from './styles.ts';

export type DocumentBlock = Paragraph | Table;

export function createRun(text: string, options: IRunOptions = {}): TextRun {
  return new TextRun({ ...options, text: toXmlText(text).replace(/\s+/g, ' ') });
}

export function createLines(lines: string[]): TextRun[] {
  return lines.map((line, index) => createRun(line, index > 0 ? { break: 1 } : {}));
}

export function createParagraph(text: string, style = 'Normal'): Paragraph {
  return new Paragraph({ style, children: [createRun(text)] });
}

export function createBullet(children: ParagraphChild[], level = 0): Paragraph {
  return new Paragraph({ children, numbering: { reference: BULLETS, level: Math.min(level, LIST_LEVELS - 1) } });
}

export function createSubheading(text: string): Paragraph {
  return new Paragraph({ heading: HeadingLevel.HEADING_2, children: [createRun(text)] });
}

/** A section with nothing in it is left out. */
export function createSection(title: string, blocks: DocumentBlock[]): DocumentBlock[] {
  if (blocks.length === 0) return [];
  return [new Paragraph({ heading: HeadingLevel.HEADING_1, children: [createRun(title)] }), ...blocks];
}

/** Writes each quotation or calculation, and then where it comes from. Words that serve twice are given once. */
export function renderEvidence(rows: EvidenceRow[]): ParagraphChild[] {
  const distinct = new Map(rows.map((row) => [JSON.stringify([row.text, row.source?.name]), row]));
  return [...distinct.values()].flatMap(renderEvidenceRow);
}

function renderEvidenceRow({ text, source }: EvidenceRow): ParagraphChild[] {
  const words = createRun(text.endsWith('.”') ? `${text} ` : `${text}. `);
  if (!source) return [words];
  const place = formatLocation(source.location);
  const title = createRun(source.name, { style: source.url ? 'Hyperlink' : 'Quiet' });
  return [
    words,
    source.url ? new ExternalHyperlink({ link: source.url, children: [title] }) : title,
    createRun(`${place && ', '}${place}. `, { style: 'Quiet' }),
  ];
}
