import type { FindingsContract, Question } from './contract.ts';
import { type Ref, toCanonicalJson } from './json.ts';
import type { CheckedReturn, Reading, RunOrigin } from './outcome.ts';
import type { Transcript } from './transcript.ts';

/** Some of a worker's questions, which are asked together in a transcript of their own. */
export interface QuestionGroup {
  contract: Ref<FindingsContract>;
  /** The ids of the questions whose answers count, if the job no longer asks all of them as they were asked. */
  keep?: string[];
}

/** A group whose return was accepted, as a whole or in part. */
export interface AnsweredGroup extends QuestionGroup {
  transcript: Ref<Transcript>;
  checked: Ref<CheckedReturn>;
  reading?: Reading;
  /** Its place among the groups that this attempt asked, from 1. Absent if it was kept from before. */
  number?: number;
  /** Set when an earlier run asked it. */
  reused?: RunOrigin;
  /** Set when its repair was stopped from outside, so that it must be asked again. */
  unfinished?: true;
}

/** The ids of the questions whose answers were taken from one earlier run. */
export interface ReusedAnswers extends RunOrigin {
  questions: string[];
}

export function listKeptQuestions({ keep }: Pick<QuestionGroup, 'keep'>, asked: Question[]): Question[] {
  return keep ? asked.filter(({ id }) => keep.includes(id)) : asked;
}

/** Lists the ids of the earlier questions that are still asked in the same way. No worker sees a label. */
export function listUnchangedIds(earlier: Question[], now: Question[]): string[] {
  const fingerprint = ({ label: _, ...question }: Question): string => toCanonicalJson(question);
  const current = new Set(now.map(fingerprint));
  return earlier.filter((question) => current.has(fingerprint(question))).map(({ id }) => id);
}
