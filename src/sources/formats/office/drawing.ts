// DrawingML is the markup of slides, and of the charts and diagrams in every kind of Office file.
import type { Block, Paragraph } from '../../document.ts';
import { convertHtmlTable, type HtmlCell } from '../html-table.ts';
import { convertChart } from './chart.ts';
import { formatNumeral } from './numerals.ts';
import type { Part } from './package.ts';
import { joinRuns, type Run } from './runs.ts';
import { findChild, getText, isTrue, listChildren, listDescendants, parseCount, type XmlElement } from './xml.ts';

const NUMBER_FORMATS: Record<string, string | undefined> = {
  alphaLc: 'lowerLetter',
  alphaUc: 'upperLetter',
  romanLc: 'lowerRoman',
  romanUc: 'upperRoman',
};
const LEVELS = 9;

/** Reads the paragraphs of a shape or a cell, with their automatic numbers. */
export function readShapeText(shape: XmlElement | undefined): Paragraph[] {
  const counters: number[] = [];
  return listDescendants(shape, 'p').flatMap((paragraph) => {
    const text = joinRuns(listChildren(paragraph).map(readRun));
    if (!text) return [];
    const depth = Math.min(parseCount(findChild(paragraph, 'pPr')?.attributes.lvl, 0), LEVELS);
    const numbering = findChild(paragraph, 'pPr', 'buAutoNum')?.attributes;
    const count = numbering ? (counters[depth] ?? 0) + 1 : 0;
    counters.length = depth;
    counters[depth] = count;
    const number = numbering && formatNumber(parseCount(numbering.startAt, 1) + count - 1, numbering.type ?? '');
    return { kind: 'paragraph', text: number ? `${number} ${text}` : text };
  });
}

/** Reads the tables, charts and SmartArt diagrams within an element of `part`. */
export function readGraphic(frame: XmlElement, part: Part): Block[] {
  return listDescendants(frame, 'graphicData')
    .flatMap((data) => listChildren(data))
    .flatMap((graphic) => {
      if (graphic.name === 'tbl') return convertTable(graphic);
      if (graphic.name === 'relIds') return readShapeText(part.follow(graphic.attributes.dm).read());
      return graphic.name === 'chart' ? convertChart(part.follow(graphic.attributes.id).read()) : [];
    });
}

function readRun(element: XmlElement): Run {
  if (element.name === 'br') return { text: ' ' };
  const { baseline = '0', strike = 'noStrike' } = findChild(element, 'rPr')?.attributes ?? {};
  const text = listDescendants(element, 't').map(getText).join('');
  return { text, isRaised: Number.parseFloat(baseline) > 0, isStruck: strike !== 'noStrike' };
}

/** `scheme` is a name such as `alphaLcParenBoth`. */
function formatNumber(number: number, scheme: string): string {
  const numeral = formatNumeral(number, NUMBER_FORMATS[scheme.slice(0, 'alphaLc'.length)]);
  if (scheme.endsWith('ParenBoth')) return `(${numeral})`;
  return numeral + (scheme.endsWith('ParenR') ? ')' : scheme.endsWith('Period') ? '.' : '');
}

function convertTable(table: XmlElement): Block[] {
  const rows = listChildren(table, 'tr').map((row) =>
    listChildren(row, 'tc')
      .filter(({ attributes }) => !isTrue(attributes.hMerge) && !isTrue(attributes.vMerge))
      .map(
        (cell): HtmlCell => ({
          blocks: readShapeText(cell),
          colspan: parseCount(cell.attributes.gridSpan, 1) || 1,
          rowspan: parseCount(cell.attributes.rowSpan, 1),
          isHeader: false,
        }),
      ),
  );
  return convertHtmlTable({ caption: [], rows });
}
