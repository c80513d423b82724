import type { Box } from '../../boundary/passage.ts';

/** A rectangle, measured from the top left corner. */
export interface Rect {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Extent = Pick<Rect, 'left' | 'right'>;

/** The direction of text on the displayed page, in quarter turns clockwise from upright. */
export type Turn = 0 | 1 | 2 | 3;

/** Some words in one size with no wide gap between them. It is measured with the page turned so that it is upright. */
export interface Span extends Extent {
  text: string;
  baseline: number;
  /** The font size. */
  size: number;
  bold: boolean;
  turn: Turn;
}

/** What is printed on one page of a PDF or a scan. */
export interface PrintedPage extends Size {
  /** The position in the file, from 1. */
  number: number;
  label?: string;
  spans: Span[];
  /** The thin lines that are drawn on the page, as it is displayed. */
  rules: Rect[];
  ocr?: true;
}

/** The direction that is nearest to a vector on the displayed page. */
export function findTurn(x: number, y: number): Turn {
  if (Math.abs(x) >= Math.abs(y)) return x >= 0 ? 0 : 2;
  return y > 0 ? 1 : 3;
}

/** Measures a rectangle of the displayed page again, with the page turned so that text of this direction is upright. */
export function turnUpright(rect: Rect, turn: Turn, { width, height }: Size): Rect {
  if (turn === 0) return rect;
  const { left, top, right, bottom } = rect;
  if (turn === 1) return { left: top, top: width - right, right: bottom, bottom: width - left };
  if (turn === 2) return { left: width - right, top: height - bottom, right: width - left, bottom: height - top };
  return { left: height - bottom, top: left, right: height - top, bottom: right };
}

export function turnSize({ width, height }: Size, turn: Turn): Size {
  return turn % 2 === 0 ? { width, height } : { width: height, height: width };
}

/** Converts a rectangle that was measured upright to fractions of the displayed page. */
export function toBox(upright: Rect, turn: Turn, page: Size): Box {
  const { left, top, right, bottom } = turnUpright(upright, ((4 - turn) % 4) as Turn, turnSize(page, turn));
  const scale = (at: number, size: number): number => Math.round(Math.min(Math.max(at / size, 0), 1) * 1e4) / 1e4;
  return [scale(left, page.width), scale(top, page.height), scale(right, page.width), scale(bottom, page.height)];
}

export function measureExtent(parts: Extent[]): Extent {
  const extent = { left: Infinity, right: -Infinity };
  for (const { left, right } of parts) {
    extent.left = Math.min(extent.left, left);
    extent.right = Math.max(extent.right, right);
  }
  return extent;
}

/** The width that two extents share. If they do not touch, it is minus the distance between them. */
export function measureOverlap(a: Extent, b: Extent): number {
  return Math.min(a.right, b.right) - Math.max(a.left, b.left);
}

export function findCentre({ left, right }: Extent): number {
  return (left + right) / 2;
}

export function findMedian(values: number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
