import { type Block, cleanText } from '../../document.ts';
import { escapeCell } from '../../tables/cells.ts';
import { checkTableSize } from '../../tables/table.ts';
import { formatCellNumber } from './cell-format.ts';
import { findChild, getText, listChildren, listDescendants, parseCount, readSwitch, type XmlElement } from './xml.ts';

/** The values of one series, or its categories, by their position. */
type Points = Map<number, string>;

/** Converts the figures that a chart stores to tables, with a row for each category and a column for each series. */
export function convertChart(chart: XmlElement): Block[] {
  const is1904 = readSwitch(chart, 'date1904') ?? false;
  const caption = listDescendants(chart, 'title').map(readLabel).filter(Boolean);
  // Series share a table only if they have the same categories, which those of a scatter chart need not.
  const groups = new Map<string, { categories: Points; columns: { name: string; values: Points }[] }>();
  for (const series of listDescendants(chart, 'ser')) {
    const categories = readPoints(findChild(series, 'cat') ?? findChild(series, 'xVal'), is1904);
    const values = readPoints(findChild(series, 'val') ?? findChild(series, 'yVal'), is1904);
    const key = JSON.stringify([...categories]);
    const group = groups.get(key) ?? { categories, columns: [] };
    group.columns.push({ name: escapeCell(readLabel(findChild(series, 'tx'))), values });
    if (values.size > 0) groups.set(key, group);
  }
  return [...groups.values()].map(({ categories, columns }) => {
    const positions = [...new Set(columns.flatMap(({ values }) => [...values.keys()]))].sort((a, b) => a - b);
    checkTableSize(positions.length * columns.length);
    return {
      kind: 'table',
      caption,
      header: [['', ...columns.map(({ name }) => name)]],
      rows: positions.map((at) => [categories.get(at) ?? '', ...columns.map(({ values }) => values.get(at) ?? '')]),
    };
  });
}

function readLabel(label: XmlElement | undefined): string {
  const lines = listDescendants(label, 'p').map((line) => listDescendants(line, 't').map(getText).join(''));
  return cleanText([...lines, ...listDescendants(label, 'v').map(getText)].join(' '));
}

function readPoints(data: XmlElement | undefined, is1904: boolean): Points {
  const pattern = listDescendants(data, 'formatCode').map(getText)[0];
  const isNumeric = listChildren(data).some(({ name }) => name.startsWith('num'));
  const [inner = data, ...outerLevels] = listDescendants(data, 'lvl');
  const points: Points = new Map();
  for (const point of listDescendants(inner, 'pt')) {
    const value = getText(findChild(point, 'v'));
    const text = isNumeric ? formatCellNumber(value, point.attributes.formatCode ?? pattern, is1904) : cleanText(value);
    points.set(parseCount(point.attributes.idx, points.size), escapeCell(text));
  }
  // An outer category, such as the year above its quarters, is stored only at the first position that it covers.
  for (const level of outerLevels.slice(0, 3)) {
    const starts = readPoints(level, is1904);
    let outer = '';
    for (const [at, text] of points) {
      outer = starts.get(at) ?? outer;
      points.set(at, `${outer} ${text}`.trim());
    }
  }
  return points;
}
