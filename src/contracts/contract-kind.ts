import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Task } from '../agent/context.ts';
import type { Brief } from '../boundary/brief.ts';
import type { ShownPassages } from '../boundary/claim.ts';
import type { Predicate } from '../boundary/constraint.ts';
import type { Contract, Question } from '../boundary/contract.ts';
import type { Json, JsonObject } from '../boundary/json.ts';
import type { Message } from '../boundary/message.ts';
import type { CheckedReturn } from '../boundary/outcome.ts';
import type { Passage } from '../boundary/passage.ts';
import type { Cell } from '../cells/cell.ts';
import type { FollowedRun } from '../cells/followed-run.ts';
import type { Opinions, ReviewCase } from '../claims/review.ts';
import type { ResultTree } from '../journal/results.ts';
import type { SourceLibrary } from '../retrieval/source-library.ts';

/** Everything that is specific to one kind of contract. Each kind is one module, and `kinds.ts` lists them. */
export interface ContractKind<C extends Contract = Contract> {
  /** What the system prompt tells the agent to return. */
  instructions(contract: C): string;
  schema(contract: C): JsonObject;
  /** Evens out spellings that mean the same, before the schema is applied. */
  normalize?(value: Json): Json;
  /** Checks a return that has passed the schema. */
  check(returned: ReturnContext, contract: C): CheckResult | Promise<CheckResult>;
  /**
   * Builds a narrower schema that lets the embedded model choose a return instead of writing one. Default: `schema`.
   */
  grammar?(contract: C, request: GrammarRequest): JsonObject;
  /** Renders an accepted return for the parent, which reads it above the claims. Default: the whole return. */
  summarize?(value: Json): string;
}

/** What an agent has been shown. A grammar never offers anything else. */
export interface GrammarRequest {
  brief: Brief;
  messages: Message[];
  passages: Passage[];
  /** The cells below the root, if the agent is the root of a declared tree. */
  answers?: { questions: Question[]; cells: Cell[] };
  /** For a follow-up question: the items that it names, and the passages of each item that it is about. */
  subjects?: { named: string[]; passagesByItem: [item: string, passages: Passage[]][] };
}

/** An agent's return, together with everything that it is checked against. */
export interface ReturnContext {
  task: Task;
  value: Json;
  shown: ShownPassages[];
  below: ResultTree[];
  /** The result of this agent's previous task, if it had one. */
  previous: ResultTree[];
  /** The run that a follow-up question is about. */
  followed?: FollowedRun;
  /** The valid part of this agent's last refused return. */
  earlier?: CheckedReturn;
  library: SourceLibrary;
  /** Every question of the job, with those that a formula answers. */
  questions: Question[];
  /** What the reviewer has said so far. It is absent if the job has no reviewer. */
  opinions?: Opinions;
  /** The caller's own checks of constraints, by the constraint's text. */
  predicates: Map<string, Predicate>;
  /** The caller's own schema, which runs after the JSON Schema. */
  validator?: StandardSchemaV1;
}

export interface CheckResult {
  checks: { name: string; faults: string[] }[];
  /**
   * The part of the return that is kept if the faults are not repaired. It is absent after a schema or coverage fault.
   */
  checked?: CheckedReturn;
  /** What the reviewer has yet to read. If there is any, the return is checked again afterwards. */
  toReview?: ReviewCase[];
  /** Errors in the caller's own code. */
  warnings?: string[];
}
