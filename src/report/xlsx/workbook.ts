import { type WriteSheet, writeXlsx } from 'hucre/xlsx';
import { formatHeading } from '../html/labels.ts';
import { formatNotice } from '../notices.ts';
import { COLOURS, formatByline, formatColumnHeading, toXmlText } from '../office.ts';
import type { Report } from '../report.ts';
import { formatEnforcement } from '../text.ts';
import { buildAnswersSheet } from './answers-sheet.ts';
import { buildEvidenceSheet } from './evidence-sheet.ts';
import { buildSheet, createFill, createTextCell, FONT, QUIET, type SheetCell } from './sheet.ts';

const KEY: [string, string][] = [
  ['A value', 'It was read from its source, or calculated from what was. Click it to go to its evidence.'],
  ['(review)', 'It is in doubt, or the sources disagree. Nothing is calculated from it.'],
  ['(confirmed), (corrected)', 'A person has settled it.'],
  ['missing', 'No answer was found. The evidence says why.'],
  ['failed', 'The question could not be asked, or its sources could not be read.'],
];

/** Writes a workbook with the table of answers, the evidence for each, and the brief. */
export async function renderWorkbook(report: Report): Promise<Uint8Array> {
  const { sheet: evidence, links } = buildEvidenceSheet(report);
  return writeXlsx({
    sheets: [buildAnswersSheet(report, links), evidence, buildBriefSheet(report)],
    defaultFont: FONT,
    properties: { title: toXmlText(report.name), creator: 'brieftree' },
  });
}

function buildBriefSheet(report: Report): WriteSheet {
  const { name, notices, prose, questions, constraints, sources } = report;
  const sections = {
    Summary: prose.map((sentences) => [
      sentences.map(({ text, correction }) => (correction ? `${text} [${correction}]` : text)).join(' '),
    ]),
    Questions: questions.map((question) => [formatColumnHeading(question), question.formula ?? question.ask]),
    'How to read the answers': KEY,
    Constraints: constraints.map(({ text, checked }) => [`${text} (${formatEnforcement(checked)})`]),
    Sources: sources.map((source) => [source.cited ? source.name : `${source.name} (read and not cited)`]),
  };
  const createTitle = (text: string, size: number): SheetCell[] => [
    createTextCell(text, { font: { ...FONT, size, bold: true, color: { rgb: COLOURS.accent } } }),
  ];
  const rows = [
    createTitle(formatHeading(name), 20),
    [createTextCell(formatByline(report), QUIET)],
    ...notices.map((notice) => [createTextCell(formatNotice(notice), { fill: createFill(COLOURS.review) })]),
    ...Object.entries(sections).flatMap(([title, lines]) =>
      lines.length > 0
        ? [[], createTitle(title, 13), ...lines.map((line) => line.map((text) => createTextCell(text)))]
        : [],
    ),
  ];
  const sheet = buildSheet('Brief', [30, 86], rows);
  return { ...sheet, pageSetup: { ...sheet.pageSetup, orientation: 'portrait' } };
}
