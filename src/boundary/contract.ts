import type { JsonObject } from './json.ts';

export const QUESTION_TYPES = ['number', 'money', 'percent', 'date', 'boolean', 'choice', 'text'] as const;

export interface Question {
  id: string;
  ask: string;
  /** More words to search for. */
  terms?: string[];
  type?: (typeof QUESTION_TYPES)[number];
  /** The heading of its column. Default: the id. */
  label?: string;
  choices?: string[];
  /** Set when the answer is a list of named values. */
  many?: true;
  /** Arithmetic over other questions' ids. Code computes it, and no model is asked. */
  formula?: string;
}

export function getLabel({ id, label }: Question): string {
  return label ?? id;
}

/** Whether a question is answered with a figure. */
export function asksForFigure(question: Pick<Question, 'type'> | undefined): boolean {
  return question?.type === 'number' || question?.type === 'money' || question?.type === 'percent';
}

/** The user's own schema, closed, with `unresolved` added. */
export interface CustomContract {
  kind: 'custom';
  schema: JsonObject;
  /** The path at which the return names its scope items, such as `companies[].name`. */
  covers?: string;
  /** The path at which the return holds its claims, such as `companies[].claims[]`. */
  claims?: string;
}

/** A worker returns claims that cite passages. */
export interface FindingsContract {
  kind: 'findings';
  questions: Question[];
}

/** The schema and checks that a return must pass. */
export type Contract =
  | CustomContract
  | FindingsContract
  /** A supervisor returns a summary and the ids of the claims to keep. */
  | { kind: 'selection' }
  /** The root returns prose that cites claims. */
  | { kind: 'prose' }
  /** The answer to a follow-up question: prose that cites an earlier run's claims, and new ones. */
  | { kind: 'answer' }
  /** Any reply that is not empty. */
  | { kind: 'plain' };
