import type { JsonObject } from './json.ts';

export interface Question {
  id: string;
  ask: string;
  /** More words to search for. */
  terms?: string[];
}

/** The user's own schema, closed, with `unresolved` added. */
export interface CustomContract {
  kind: 'custom';
  schema: JsonObject;
  /** Where the return names its scope items: `companies[].name`. */
  covers?: string;
  /** Where it holds its claims: `companies[].claims[]`. */
  claims?: string;
}

/** Findings, at a worker: claims that cite passages. */
export interface FindingsContract {
  kind: 'findings';
  questions: Question[];
}

/** The schema and checks that a return must pass. */
export type Contract =
  | CustomContract
  | FindingsContract
  /** Findings, at a supervisor: a summary and the ids of the claims to keep. */
  | { kind: 'selection' }
  /** Findings, at the root: prose that cites claims. */
  | { kind: 'prose' }
  /** Any reply that is not empty. */
  | { kind: 'plain' };
