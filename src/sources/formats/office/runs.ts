import { cleanText } from '../../document.ts';

/** A stretch of text in one style. */
export interface Run {
  text: string;
  isRaised?: boolean;
  isStruck?: boolean;
}

/**
 * Joins runs into one line, marked as in HTML: a raised number becomes `^1`, so that it is not the last digit of a
 * figure, and struck text becomes `~~$59~~`.
 */
export function joinRuns(runs: Run[]): string {
  const merged: Run[] = [];
  for (const run of runs) {
    const last = merged.at(-1);
    if (last && !last.isRaised === !run.isRaised && !last.isStruck === !run.isStruck) last.text += run.text;
    else if (run.text) merged.push({ ...run });
  }
  return cleanText(merged.map(markRun).join(''));
}

function markRun({ text, isRaised, isStruck }: Run): string {
  if (isStruck && text.trim()) return ` ~~${text.trim()}~~ `;
  return isRaised && /^-?\d/.test(text) ? `^${text}` : text;
}
