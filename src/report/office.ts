// What the workbook and the Word brief share.

import type { Question } from '../boundary/contract.ts';
import type { CellStatus } from '../cells/cell.ts';
import { formatDay, formatHeading } from './html/labels.ts';
import type { Report } from './report.ts';
import { replaceControlCharacters } from './text.ts';

export const COLOURS = {
  accent: '1F3A5F',
  quiet: '5F6B7A',
  rule: 'D5DAE1',
  review: 'FFF2CC',
  failed: 'B3261E',
};

export const STATUS_FILLS: Partial<Record<CellStatus | 'running', string>> = {
  review: COLOURS.review,
  confirmed: 'E2F0D9',
  corrected: 'E2F0D9',
};

/** Replaces the characters that would make an XML file unreadable. */
export function toXmlText(text: string): string {
  return replaceControlCharacters(text).replace(/[\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD');
}

export function formatColumnHeading({ id, label }: Question): string {
  return label ?? formatHeading(id);
}

export function formatByline({ date, model, runId }: Report): string {
  return `${formatDay(date)} · ${model} · run ${runId}`;
}
