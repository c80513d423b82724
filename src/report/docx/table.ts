import {
  AlignmentType,
  BorderStyle,
  Paragraph,
  type ParagraphChild,
  ShadingType,
  Table,
  TableCell,
  TableLayoutType,
  TableRow,
  VerticalAlignTable,
  WidthType,
} from 'docx';
import { COLOURS } from '../office.ts';
import { RULE, TEXT_WIDTH } from './styles.ts';
import { createRun } from './text.ts';

export interface TableColumn {
  heading: string;
  /** Its share of the page's width. */
  weight: number;
  isNumeric?: boolean;
}

export interface TableContent {
  children: ParagraphChild[];
  fill?: string;
}

const NONE = { style: BorderStyle.NONE };
const BORDERS = { top: NONE, left: NONE, right: NONE, insideVertical: NONE, bottom: RULE, insideHorizontal: RULE };

/** Creates a table as wide as the text, whose header repeats on each page. */
export function createTable(columns: TableColumn[], rows: TableContent[][]): Table {
  const total = columns.reduce((sum, { weight }) => sum + weight, 0);
  const widths = columns.map(({ weight }) => Math.floor((TEXT_WIDTH * weight) / total));
  const createRow = (cells: TableContent[], isHeader: boolean): TableRow =>
    new TableRow({
      tableHeader: isHeader || undefined,
      cantSplit: true,
      children: cells.map(({ children, fill }, index) => {
        const alignment = columns[index]?.isNumeric ? AlignmentType.RIGHT : AlignmentType.LEFT;
        return new TableCell({
          width: { size: widths[index] ?? 0, type: WidthType.DXA },
          shading: fill ? { type: ShadingType.CLEAR, fill } : undefined,
          verticalAlign: isHeader ? VerticalAlignTable.BOTTOM : undefined,
          children: [new Paragraph({ style: isHeader ? 'TableHeading' : 'TableText', alignment, children })],
        });
      }),
    });
  const header = columns.map(({ heading }) => ({ children: [createRun(heading)], fill: COLOURS.accent }));
  return new Table({
    layout: TableLayoutType.FIXED,
    width: { size: TEXT_WIDTH, type: WidthType.DXA },
    columnWidths: widths,
    borders: BORDERS,
    margins: { top: 60, bottom: 60, left: 120, right: 120 },
    rows: [createRow(header, true), ...rows.map((cells) => createRow(cells, false))],
  });
}
