import { estimateTokens } from '../boundary/tokens.ts';
import type { Section } from '../boundary/transcript.ts';
import { formatCutMark } from './notices.ts';

/** The tokens to allow for the mark of a cut, and for the reference in it. */
const MARK_TOKENS = 16;
const REF_TOKENS = 24;

/**
 * Escapes our own tags, so that text from a source or a model cannot close its section, open another or pass for a
 * brief.
 */
export function escapeTags(text: string): string {
  return text.replace(/<(?=\/?(?:passage|outline|result|table|brief)\b)/gi, '&lt;');
}

export function renderSection({ tag, attributes, text, whole, cutFrom }: Section): string {
  const pairs = Object.entries(attributes).map(([name, value]) => ` ${name}=${JSON.stringify(escapeTags(value))}`);
  const mark = cutFrom === undefined ? '' : `\n${formatCutMark(text.length, cutFrom, whole)}`;
  return `<${tag}${pairs.join('')}>\n${escapeTags(text)}${mark}\n</${tag}>`;
}

export function estimateSectionTokens(sections: Section[]): number {
  return sections.reduce((sum, section) => sum + estimateTokens(renderSection(section)) + 1, 0);
}

/** Cuts the longest sections until all fit. Every section appears, and every cut is marked. */
export function fitSections(sections: Section[], tokens: number): Section[] {
  if (estimateSectionTokens(sections) <= tokens) return sections;
  const frames = estimateSectionTokens(sections.map((section) => ({ ...section, text: '', cutFrom: undefined })));
  const marks = sections.reduce((sum, section) => sum + countMarkTokens(section), 0);
  const share = findFairShare(
    sections.map(({ text }) => estimateTokens(text)),
    tokens - frames - marks,
  );
  return sections.map((section) => {
    // An uncut section needs no mark, so it may use the mark's room to stay whole.
    const isWhole = section.cutFrom === undefined && estimateTokens(section.text) <= share + countMarkTokens(section);
    const text = isWhole ? section.text : truncateToTokens(section.text, share);
    return text === section.text ? section : { ...section, text, cutFrom: section.cutFrom ?? section.text.length };
  });
}

function countMarkTokens({ whole }: Section): number {
  return MARK_TOKENS + (whole ? REF_TOKENS : 0);
}

/** The largest size to which these can all be capped and still add up to at most `total`. */
export function findFairShare(sizes: number[], total: number): number {
  let left = Math.max(0, total);
  for (const [i, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - i));
    if (size > share) return share;
    left -= size;
  }
  return Infinity;
}

/** Returns the longest start of a text that fits, without ending inside a number or a character. */
export function truncateToTokens(text: string, tokens: number): string {
  if (text.length <= tokens || estimateTokens(text) <= tokens) return text;
  let end = 0;
  for (let used = 0; end < text.length; end++) {
    used += text.charCodeAt(end) > 127 ? 1 : 0.25;
    if (used > tokens) break;
  }
  const start = text.slice(0, end);
  return start.slice(0, Math.max(0, end - 40)) + start.slice(-40).replace(/(?:\d[\d.,]*|[\ud800-\udbff])$/, '');
}

/** A text cut to fit, with its mark. */
export function cutText(text: string, tokens: number, whole?: string): string {
  const start = truncateToTokens(text, tokens);
  return start === text ? text : `${start}\n${formatCutMark(start.length, text.length, whole)}`;
}
