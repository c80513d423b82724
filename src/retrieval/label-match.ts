import { extractKeywords, isQualifier } from './words.ts';

const QUALIFIER_WEIGHT = 0.1;
/** What a word in an outer key or a section's name costs when the query lacks it. */
const OUTER_WEIGHT = 0.15;

/** A label's words, each with how much it matters that the query lacks it. */
export function weighLabel(label: string): Map<string, number> {
  // "Net income (loss)" and "Revenue (1)" name the same lines as without their brackets.
  const parts = label
    .replace(/\((?:loss(?:es)?|income|used in|note [^()]{0,9}|in [^()]{0,40}|\w{1,2})\)|\^\d+/gi, ' ')
    .split(' > ');
  const keywords = parts.map(extractKeywords);
  const own = keywords.findLastIndex((words) => !words.every(isQualifier));
  const weights = new Map<string, number>();
  for (const [index, words] of keywords.entries()) {
    for (const word of words) weights.set(word, weighWord(word) * (index < own ? OUTER_WEIGHT : 1));
  }
  return weights;
}

/** From 0 to 1: how nearly a label says what the query says, and nothing else. */
export function scoreLabelMatch(label: Map<string, number>, keywords: string[]): number {
  let asked = 0;
  let found = 0;
  for (const word of keywords) {
    asked += weighWord(word);
    if (label.has(word)) found += weighWord(word);
  }
  if (found === 0) return 0;
  let extra = 0;
  for (const [word, weight] of label) if (!keywords.includes(word)) extra += weight;
  return (found / asked) * (found / (found + extra));
}

function weighWord(word: string): number {
  return isQualifier(word) || /^\d+$/.test(word) ? QUALIFIER_WEIGHT : 1;
}
