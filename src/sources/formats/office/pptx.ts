import { type Block, type Document, unreadableError } from '../../document.ts';
import { statesScale } from '../../tables/cells.ts';
import { readGraphic, readShapeText } from './drawing.ts';
import { openPackage, type Part } from './package.ts';
import { findChild, isTrue, listChildren, type XmlElement } from './xml.ts';

const TITLES = new Set(['title', 'ctrTitle']);
/** The placeholders that repeat on every slide: its number, the date, the header and the footer. */
const FURNITURE = new Set(['sldNum', 'dt', 'hdr', 'ftr']);
const NOTES = 'Speaker notes';
const MAX_SCALE_LINE = 80;

export function readPptx(bytes: Buffer): Document {
  const main = openPackage(bytes, 'PowerPoint file').openMain();
  const unread: number[] = [];
  const blocks = listChildren(findChild(main.read(), 'sldIdLst')).flatMap(({ attributes }, index) => {
    const part = main.follow(attributes.id);
    const slide = part.read();
    if (!isTrue(slide.attributes.show ?? 'true')) return [];
    const { content, isComplete } = readSlide(listShapes(slide), part);
    if (!isComplete) unread.push(index + 1);
    return [...content, ...readNotes(part)].map((block) => ({
      ...block,
      location: { slide: index + 1, ...block.location },
    }));
  });
  if (blocks.length === 0) {
    throw unreadableError('the PowerPoint file has no text. If its slides are pictures, save it as PDF.');
  }
  const slides = `${unread.length > 1 ? 'slides' : 'slide'} ${unread.join(', ')}`;
  const warning = `Pictures or embedded objects on ${slides} were not read. If they hold text, save the deck as PDF.`;
  return { blocks, warnings: unread.length > 0 ? [warning] : [] };
}

/** Lists the visible shapes in PowerPoint's reading order, with those of groups in their place. */
function listShapes(slide: XmlElement): XmlElement[] {
  const flatten = (group: XmlElement | undefined): XmlElement[] =>
    listChildren(group)
      .filter((shape) => !isTrue(findChild(listChildren(shape)[0], 'cNvPr')?.attributes.hidden))
      .flatMap((shape) => (shape.name === 'grpSp' ? flatten(shape) : shape));
  return flatten(findChild(slide, 'cSld', 'spTree')).filter((shape) => !FURNITURE.has(getPlaceholderType(shape)));
}

function getPlaceholderType(shape: XmlElement): string {
  return findChild(shape, 'nvSpPr', 'nvPr', 'ph')?.attributes.type ?? '';
}

function readSlide(shapes: XmlElement[], part: Part): { content: Block[]; isComplete: boolean } {
  const titleShape = shapes.find((shape) => TITLES.has(getPlaceholderType(shape)));
  const title = readShapeText(titleShape).map(({ text }) => text);
  const heading: Block[] = title.length > 0 ? [{ kind: 'paragraph', text: title.join(' '), level: 1 }] : [];
  let hasUnreadFrame = false;
  const body = shapes.flatMap((shape) => {
    if (shape.name !== 'graphicFrame') return shape === titleShape ? [] : readShapeText(shape);
    const blocks = readGraphic(shape, part);
    hasUnreadFrame ||= blocks.length === 0;
    return blocks;
  });
  // A picture beside text is taken for decoration. On a slide with no more than a title, it is the content.
  const isPicture = body.length === 0 && shapes.some(({ name }) => name === 'pic');
  return { content: [...heading, ...moveScaleAboveTable(body)], isComplete: !hasUnreadFrame && !isPicture };
}

/** A line such as "in € thousands" is often added after the slide's one table, but a caption must come before it. */
function moveScaleAboveTable(blocks: Block[]): Block[] {
  const [table, other] = blocks.filter((block) => block.kind === 'table');
  if (!table || other) return blocks;
  const at = blocks.indexOf(table);
  const scale = blocks.findIndex(
    (block) => block.kind === 'paragraph' && block.text.length <= MAX_SCALE_LINE && statesScale(block.text),
  );
  if (scale > at) blocks.splice(at, 0, ...blocks.splice(scale, 1));
  return blocks;
}

function readNotes(slide: Part): Block[] {
  const notes = slide.findRelated('notesSlide')?.read();
  const paragraphs = notes ? listShapes(notes).flatMap(readShapeText) : [];
  return paragraphs.map(({ text }, index) => ({
    kind: 'paragraph',
    text: index === 0 ? `${NOTES}: ${text}` : text,
    location: { section: NOTES },
  }));
}
