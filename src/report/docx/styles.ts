import {
  AlignmentType,
  BorderStyle,
  type INumberingOptions,
  type IStylesOptions,
  LevelFormat,
  ShadingType,
} from 'docx';
import { COLOURS } from '../office.ts';

// Word measures fonts in half points, and everything else in twentieths of a point.

export const MARGIN = 1247;
/** The width of an A4 page between its margins. */
export const TEXT_WIDTH = 11_906 - 2 * MARGIN;
export const RULE = { style: BorderStyle.SINGLE, size: 4, color: COLOURS.rule };
const PADDING = { ...RULE, color: COLOURS.review, space: 5 };

const heading = (size: number, before: number, outlineLevel: number) => ({
  run: { size, bold: true, color: COLOURS.accent },
  paragraph: { spacing: { before, after: 100 }, keepNext: true, outlineLevel },
});

/** Everything is formatted by a named style, so that a house style can be applied in Word. */
export const STYLES: IStylesOptions = {
  default: {
    document: { run: { font: 'Calibri', size: 22 } },
    title: { run: { size: 48, bold: true, color: COLOURS.accent }, paragraph: { spacing: { after: 60 } } },
    heading1: heading(30, 360, 0),
    heading2: heading(23, 220, 1),
    footnoteText: { run: { size: 17 }, paragraph: { spacing: { after: 30, line: 240 } } },
    listParagraph: { run: { size: 20 }, paragraph: { spacing: { after: 70, line: 260 } } },
    hyperlink: { run: { color: COLOURS.accent, underline: {} } },
  },
  paragraphStyles: [
    { id: 'Normal', name: 'Normal', quickFormat: true, paragraph: { spacing: { after: 150, line: 276 } } },
    {
      id: 'Subtitle',
      name: 'Subtitle',
      run: { size: 19, color: COLOURS.quiet },
      paragraph: { spacing: { after: 300 }, border: { bottom: { ...RULE, space: 8 } } },
    },
    {
      id: 'Notice',
      name: 'Notice',
      run: { size: 20 },
      paragraph: {
        spacing: { after: 280 },
        indent: { left: 120, right: 120 },
        border: { top: PADDING, right: PADDING, bottom: PADDING, left: PADDING },
        shading: { type: ShadingType.CLEAR, fill: COLOURS.review },
      },
    },
    { id: 'TableText', name: 'Table Text', run: { size: 19 }, paragraph: { spacing: { after: 0, line: 240 } } },
    {
      id: 'TableHeading',
      name: 'Table Heading',
      basedOn: 'TableText',
      run: { bold: true, color: 'FFFFFF' },
      paragraph: { keepNext: true },
    },
    {
      id: 'TableNote',
      name: 'Table Note',
      run: { size: 17, color: COLOURS.quiet },
      paragraph: { spacing: { before: 80, after: 160 } },
    },
    {
      id: 'Evidence',
      name: 'Evidence',
      run: { size: 19 },
      paragraph: { spacing: { after: 70, line: 250 }, indent: { left: 284, hanging: 284 }, keepLines: true },
    },
    { id: 'Footer', name: 'footer', run: { size: 17, color: COLOURS.quiet } },
  ],
  characterStyles: [{ id: 'Quiet', name: 'Quiet', run: { color: COLOURS.quiet } }],
};

export const BULLETS = 'bullets';
export const LIST_LEVELS = 6;

export const NUMBERING: INumberingOptions = {
  config: [
    {
      reference: BULLETS,
      levels: Array.from({ length: LIST_LEVELS }, (_, level) => ({
        level,
        format: LevelFormat.BULLET,
        text: level === 0 ? '•' : '–',
        alignment: AlignmentType.LEFT,
        style: { paragraph: { indent: { left: 284 * (level + 1), hanging: 284 } } },
      })),
    },
  ],
};
