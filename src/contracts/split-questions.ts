import type { Question } from '../boundary/contract.ts';

/** The tokens of one answer: a terse one, the one that groups are sized for, and a very long one. */
const ANSWER_TOKENS = { terse: 55, roomy: 110, long: 220 };
const FEW_QUESTIONS = 10;

/** Whether one reply cannot hold even a terse answer to each question. */
export function overflowsReply(questions: Question[], maxOutputTokens: number): boolean {
  return questions.length > 1 && questions.length * ANSWER_TOKENS.terse > maxOutputTokens;
}

/** Whether questions are asked in groups from the start. Untyped ones always get one call first, as scripts expect. */
export function isSplitAtOnce(questions: Question[], maxOutputTokens: number): boolean {
  return hasTypes(questions) && overflowsReply(questions, maxOutputTokens);
}

/** Whether a cut reply is put down to the number of questions. A few untyped ones get a request to be briefer. */
export function isSplitWhenCut(questions: Question[], maxOutputTokens: number): boolean {
  const areMany = questions.length > FEW_QUESTIONS && questions.length * ANSWER_TOKENS.long > maxOutputTokens;
  return hasTypes(questions) || areMany;
}

/** Splits questions, in their order, into two or more even groups that each leave room in a reply. */
export function splitQuestions(questions: Question[], maxOutputTokens: number): Question[][] {
  const { length } = questions;
  const count = Math.min(length, Math.max(2, Math.ceil((length * ANSWER_TOKENS.roomy) / maxOutputTokens)));
  const findStart = (group: number): number => Math.ceil((group * length) / count);
  return Array.from({ length: count }, (_, group) => questions.slice(findStart(group), findStart(group + 1)));
}

function hasTypes(questions: Question[]): boolean {
  return questions.some(({ type, many }) => type !== undefined || many);
}
