import { extractKeywords, isQualifier } from './words.ts';

const QUALIFIER_WEIGHT = 0.1;
/** The weight of a word in an outer key or a section's name, which matters little if the query lacks it. */
const OUTER_WEIGHT = 0.15;

/** Maps each word of a label to the penalty that applies if the query lacks that word. */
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

/** Scores a label from 0 to 1. It scores 1 if it has all of the query's keywords and no others. */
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
