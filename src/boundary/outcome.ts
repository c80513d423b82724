import type { Claim, ShownPassages } from './claim.ts';
import type { Contract } from './contract.ts';
import type { Json, Ref } from './json.ts';
import type { Scope } from './scope.ts';
import type { Usage } from './usage.ts';

/** Why an agent ended without an accepted return. */
export interface Cause {
  code:
    | 'contract' // its repairs are used up
    | 'turns'
    | 'repeating'
    | 'source' // none of its sources can be read
    | 'worktree' // its type asks for a worktree, and none can be made
    | 'nothing-to-read' // none of its children was accepted
    | 'model' // its call failed, after any retries
    | 'limit' // the run's dollars, calls or seconds
    | 'fatal' // no agent can go on: a wrong key, an unknown model, spent quota
    | 'cancelled'
    | 'approval'; // a tool call at or below it waits for a person
  message: string;
  /** Marks the cancellation of a background task, or of an agent below it, by the agent that started the task. */
  byParent?: true;
}

export type Ending = { status: 'accepted' } | { status: 'failed' | 'cancelled' | 'waiting'; cause: Cause };

/** What a child returns to its parent. The result is passed by reference, so an outcome is always small. */
export type Outcome = Ending & {
  result: Ref<Result>;
  /** The usage of the agent and all its descendants. */
  usage: Usage;
};

export function toEnding(cause: Cause): Ending {
  if (cause.code === 'approval') return { status: 'waiting', cause };
  return { status: cause.code === 'cancelled' ? 'cancelled' : 'failed', cause };
}

export function createLimitCause(figures: string): Cause {
  return { code: 'limit', message: `a limit was reached (${figures})` };
}

/**
 * Removes a limit's figures from text that a model will read. The figures change on each resume, so the model's
 * recorded reply would no longer match its prompt.
 */
export function stripLimitFigures(text: string): string {
  return text.replace(/(a limit was reached) \(limits\.[^)]*\)/g, '$1');
}

/** Shortens a limit's figures to its name. */
export function keepLimitName(text: string): string {
  return text.replace(/a limit was reached \((limits\.\w+)[^)]*\)/g, "a limit was reached (the run's $1)");
}

/**
 * Whether the agent's own replies caused the failure. If so, a resumed run starts the agent afresh. Otherwise the agent
 * continues where it stopped.
 */
export function isOwnFault({ code }: Cause): boolean {
  return code === 'contract' || code === 'turns' || code === 'repeating';
}

/** A claim, or a sentence of prose, that a check turned down. */
export interface Refusal {
  kind: 'claim' | 'sentence';
  item: string | null;
  question: string | null;
  statement: string;
  reason: string;
  /** Set when it was the reviewer, and not code, that turned it down. */
  byReviewer?: true;
}

/** The part of a result that comes from the agent's own checked return. */
export interface CheckedReturn {
  /** The return, without the claims and sentences that were refused. */
  value: Json;
  answered: Scope;
  unresolved: string[];
  /** The claims that this agent made itself, each checked against its source. */
  claims: Claim[];
  /** The claims that this agent made and that are in doubt. Absent if there are none. */
  doubted?: Claim[];
  /** Why each question that has no claim was left open. */
  gaps?: { question: string; reason: string }[];
  /** The ids of the claims that the agent passes to its parent. */
  kept: string[];
  refused: Refusal[];
}

/** Whether an agent was shown all of its sources, or only the passages that searches found. */
export type Reading = 'whole' | 'searched';

/** A failed boundary whose work no later task made up for. */
export interface Failure {
  boundaryId: string;
  cause: Cause;
}

/** A sub-agent's git worktree, and what it holds that its parent's checkout does not. */
export interface WorktreeReport {
  branch: string;
  /** The path from the run's workspace. */
  folder: string;
  /** The files that were added, changed or deleted, by their paths from `folder`. */
  files: string[];
  /** False if some changes are only in the folder, and not on the branch. */
  isCommitted: boolean;
  /** Why git could not commit or list the changes. */
  fault?: string;
}

/** A tool call of an agent that did not finish. Long values in its input are cut. */
export interface CallSummary {
  tool: string;
  input: string;
  status: 'done' | 'failed' | 'cut off';
}

/**
 * The stored result of a task, whether or not it was accepted. It holds no run id, time or usage, so the same work
 * gives the same reference. `unresolved` and `failures` cover the agent's whole subtree.
 */
export type Result = Ending &
  Omit<CheckedReturn, 'value'> & {
    boundaryId: string;
    /** The agent's type. Absent for a plain sub-agent. */
    type?: string;
    scope: Scope;
    contract: Contract['kind'];
    /** Absent unless accepted. */
    value?: Json;
    /** The ids of the children's claims that the agent left out. They can still be reached through `below`. */
    dropped: string[];
    failures: Failure[];
    /** For a sub-agent whose type has `isolation`. An unchanged worktree has been removed. */
    worktree?: WorktreeReport | 'unchanged';
    /** For a sub-agent that was not accepted: its last tool calls, and how many it made in all. */
    progress?: { calls: CallSummary[]; total: number };
    shown: ShownPassages[];
    /** Absent for an agent without sources, and where all that was shown whole lacks something unreadable. */
    reading?: Reading;
    /** A hash of all the agent's sources, shown or not. */
    sources?: string;
    /** Why each source that could not be read was not. Absent if all were read. */
    unreadable?: string[];
    /** The results of the agent's children. */
    below: Ref<Result>[];
    /** The result of this agent's previous task. */
    previous?: Ref<Result>;
    /**
     * Whether a later run may reuse this result. It is false if the agent or a descendant used a tool whose output
     * cannot be checked again.
     */
    reusable: boolean;
  };

/** The earlier run that first did some work, and when. */
export interface RunOrigin {
  runId: string;
  at: number;
}
