import {
  Document,
  ExternalHyperlink,
  Footer,
  HeadingLevel,
  Packer,
  PageNumber,
  Paragraph,
  Tab,
  TabStopType,
  TextRun,
} from 'docx';
import { createSubjectFinder } from '../../boundary/scope.ts';
import { isSettled } from '../../cells/cell.ts';
import { isDropped } from '../../contracts/sentences.ts';
import { toWebLink } from '../evidence-rows.ts';
import { formatDay, formatHeading } from '../html/labels.ts';
import { formatNotice } from '../notices.ts';
import { formatByline, toXmlText } from '../office.ts';
import type { Report, ReportSentence, ReportSource } from '../report.ts';
import { formatEnforcement } from '../text.ts';
import { renderCellEvidence, renderFindings, renderOpenCells } from './findings.ts';
import { Footnotes } from './footnotes.ts';
import { MARGIN, NUMBERING, STYLES, TEXT_WIDTH } from './styles.ts';
import {
  createBullet,
  createParagraph,
  createRun,
  createSection,
  createSubheading,
  type DocumentBlock,
} from './text.ts';
import { renderValue } from './values.ts';

/** Writes the brief as a Word file. */
export async function renderWordBrief(report: Report): Promise<Uint8Array> {
  const title = formatHeading(report.name);
  const footnotes = new Footnotes(report.citable);
  const children = [
    new Paragraph({ heading: HeadingLevel.TITLE, children: [createRun(title)] }),
    createParagraph(formatByline(report), 'Subtitle'),
    ...renderBody(report, footnotes),
  ];
  const footer = new Paragraph({
    style: 'Footer',
    tabStops: [{ type: TabStopType.RIGHT, position: TEXT_WIDTH }],
    children: [
      createRun(`${title} · ${formatDay(report.date)}`),
      new TextRun({ children: [new Tab(), PageNumber.CURRENT] }),
    ],
  });
  const page = { margin: { top: MARGIN, right: MARGIN, bottom: MARGIN, left: MARGIN } };
  return Packer.toBuffer(
    new Document({
      title: toXmlText(title),
      creator: 'brieftree',
      lastModifiedBy: 'brieftree',
      styles: STYLES,
      numbering: NUMBERING,
      footnotes: footnotes.byNumber,
      sections: [{ properties: { page }, footers: { default: new Footer({ children: [footer] }) }, children }],
    }),
  );
}

function renderBody(report: Report, footnotes: Footnotes): DocumentBlock[] {
  const { notices, prose, output, items, keptOut, constraints, sources } = report;
  const renderLines = (lines: string[]): Paragraph[] => lines.map((line) => createBullet([createRun(line)]));
  const renderItem = ({ name, value, claims }: Report['items'][number]): DocumentBlock[] => [
    createSubheading(name),
    ...renderValue(value),
    ...(claims.length > 0
      ? [
          renderSentences(
            claims.map(({ id, statement }) => ({ text: statement, cites: [id] })),
            footnotes,
          ),
        ]
      : []),
  ];
  return [
    ...notices.map((notice) => createParagraph(formatNotice(notice), 'Notice')),
    ...prose.map((sentences) => renderSentences(sentences, footnotes)),
    ...(output === undefined ? [] : renderValue(output)),
    ...createSection('Findings', renderFindings(report)),
    ...createSection('Item by item', items.flatMap(renderItem)),
    ...createSection('Unresolved', [...renderOpenCells(report), ...renderLines(listOtherUnresolved(report))]),
    ...createSection('Kept out', renderLines(keptOut)),
    ...createSection(
      'Constraints',
      renderLines(constraints.map(({ text, checked }) => `${text} (${formatEnforcement(checked)})`)),
    ),
    ...createSection('Sources', sources.map(renderSource)),
    ...createSection('Evidence', renderCellEvidence(report)),
  ];
}

function renderSentences(sentences: ReportSentence[], footnotes: Footnotes): Paragraph {
  const children = sentences.flatMap((sentence, index) => [
    createRun((index > 0 ? ' ' : '') + sentence.text, isDropped(sentence) ? { style: 'Quiet', italics: true } : {}),
    ...footnotes.cite(sentence),
    ...(sentence.correction ? [createRun(` ${sentence.correction}`, { bold: true })] : []),
  ]);
  return new Paragraph({ style: 'Normal', children });
}

/** Leaves out the entries that are about an open cell, or an item that failed, since the cells give their reasons. */
function listOtherUnresolved({ unresolved, rows }: Report): string[] {
  const subjects = rows.flatMap(({ item, cells }) => [
    ...(cells.some(({ status }) => status === 'failed') ? [item] : []),
    ...cells.filter((cell) => !isSettled(cell)).map(({ question }) => `${item}: ${question}`),
  ]);
  const findSubject = createSubjectFinder(subjects);
  return unresolved.filter((entry) => findSubject(entry) === undefined);
}

function renderSource(source: ReportSource): Paragraph {
  const { name, date, cited } = source;
  const link = toWebLink(source);
  const notes = [
    link !== undefined && source.url !== name && link,
    date && formatDay(date),
    !cited && 'read and not cited',
  ];
  return createBullet([
    link ? new ExternalHyperlink({ link, children: [createRun(name, { style: 'Hyperlink' })] }) : createRun(name),
    ...notes.flatMap((note) => (note ? createRun(` · ${note}`, { style: 'Quiet' }) : [])),
  ]);
}
