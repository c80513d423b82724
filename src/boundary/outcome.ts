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
    | 'nothing-to-read' // none of its children was accepted
    | 'model' // its call failed, after any retries
    | 'limit' // the run's dollars, calls or seconds
    | 'fatal' // no agent can go on: a wrong key, an unknown model, spent quota
    | 'cancelled'
    | 'approval'; // a tool call at or below it waits for a person
  message: string;
}

export type Ending = { status: 'accepted' } | { status: 'failed' | 'cancelled' | 'waiting'; cause: Cause };

/** What comes up a boundary. It is small, whatever the result holds. */
export type Outcome = Ending & {
  result: Ref<Result>;
  /** Of the agent and all below it. */
  usage: Usage;
};

export function toEnding(cause: Cause): Ending {
  if (cause.code === 'approval') return { status: 'waiting', cause };
  return { status: cause.code === 'cancelled' ? 'cancelled' : 'failed', cause };
}

export function createLimitCause(figures: string): Cause {
  return { code: 'limit', message: `a limit was reached (${figures})` };
}

/** A model is not told a limit's figures. They change on each resume, and its recorded reply would no longer match. */
export function stripLimitFigures(text: string): string {
  return text.replace(/(a limit was reached) \(limits\.[^)]*\)/g, '$1');
}

/** Whether the agent's own replies led here. Only then does a resumed run start it afresh, and not where it stopped. */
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
}

/** The part of a result that comes from the agent's own checked return. */
export interface CheckedReturn {
  /** The return, less what was refused. */
  value: Json;
  answered: Scope;
  unresolved: string[];
  /** The claims that were made, and checked against their sources, here. */
  claims: Claim[];
  /** Ids of the claims that it hands up. */
  kept: string[];
  refused: Refusal[];
}

/** A boundary that is left failed: no later task made up for it. */
export interface Failure {
  boundaryId: string;
  cause: Cause;
}

/**
 * All that an agent leaves behind, whether or not it was accepted. It holds no run id, time or usage, so the same work
 * gives the same reference. `unresolved` and `failures` speak for the whole subtree.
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
    /** Ids of the claims that its children handed up and it left out. They stay within reach through `below`. */
    dropped: string[];
    failures: Failure[];
    shown: ShownPassages[];
    below: Ref<Result>[];
    /** The result of this agent's previous task. */
    previous?: Ref<Result>;
    /** False if it, or an agent below it, used a tool whose result cannot be checked again. */
    reusable: boolean;
  };
