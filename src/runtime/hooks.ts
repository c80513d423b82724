import type { Stopped } from '../agent/context.ts';
import { getErrorMessage } from '../boundary/errors.ts';
import type { Hook, HookDecisions, HookName, HookSubjects } from '../boundary/hooks.ts';
import { isObject } from '../boundary/json.ts';
import { digest } from '../journal/refs.ts';
import { getStopSignal, type StepContext } from './runtime.ts';
import type { StepRecord } from './step-record.ts';
import { unlessStopped } from './unless-stopped.ts';
import { getWorkspace } from './worktrees.ts';

const isText = (value: unknown): boolean => typeof value === 'string' && value.trim() !== '';

const DECISION_KEYS: Record<HookName, Record<string, (value: unknown) => boolean>> = {
  beforeTool: { allow: (value) => value === true, deny: isText, input: isObject },
  afterTool: { output: (value) => typeof value === 'string' },
  beforeDelegate: { deny: isText, task: isText, constraints: (value) => Array.isArray(value) && value.every(isText) },
  afterReturn: { fault: isText },
};

/**
 * Calls a hook, if the run has it. A hook that throws, or returns something that is not a decision, stops the run: it
 * may be a guard, and the fault is not the model's. Nothing is recorded then, so `resume` calls the hook again.
 */
export async function callHook<K extends HookName>(
  context: StepContext,
  name: K,
  subject: HookSubjects[K],
): Promise<HookDecisions[K] | Stopped> {
  const { bindings, runId, stops } = context.runtime;
  const hook = bindings.hooks[name] as Hook<K> | undefined;
  if (!hook) return {};
  const { brief, agent } = context.task;
  const signal = getStopSignal(context);
  if (signal.aborted) return { stopped: signal.reason };
  const at = { runId, boundaryId: brief.boundaryId, agentType: agent.type, workspace: getWorkspace(context), signal };
  try {
    const decide = async (): Promise<HookDecisions[K]> =>
      readDecision(name, await hook({ ...at, ...structuredClone(subject) }));
    return await unlessStopped(decide(), signal);
  } catch (error) {
    const message = `Your ${name} hook failed at ${brief.boundaryId}: ${getErrorMessage(error)}`;
    stops.stop({ code: 'fatal', message });
    return { stopped: { code: 'fatal', message } };
  }
}

/** Calls a hook once for a step. Its decision is recorded, and a resumed run takes it from the journal. */
export async function callHookOnce<K extends 'beforeTool' | 'beforeDelegate'>(
  context: StepContext,
  record: StepRecord,
  { name, subject, callId }: { name: K; subject: HookSubjects[K]; callId: string },
): Promise<HookDecisions[K] | Stopped> {
  const { event, step } = (await record.find('hook.decided')) ?? {};
  // The journal masks secrets, so a decision that held one cannot be restored. Its hash then differs.
  if (event?.type === 'hook.decided' && step?.result === digest(JSON.stringify(event.decision))) return event.decision;
  if (!context.runtime.bindings.hooks[name]) return {};

  const decision = await callHook(context, name, subject);
  if ('stopped' in decision) return decision;
  const { boundaryId } = context.task.brief;
  record.write({ type: 'hook.decided', boundaryId, hook: name, callId, decision }, digest(JSON.stringify(decision)));
  return decision;
}

function readDecision<K extends HookName>(name: K, returned: unknown): HookDecisions[K] {
  if (returned === undefined || returned === null) return {};
  const fits = new Map(Object.entries(DECISION_KEYS[name]));
  const isKnown = ([key, value]: [string, unknown]): boolean => value === undefined || fits.get(key)?.(value) === true;
  if (isObject(returned) && Object.entries(returned).every(isKnown)) return JSON.parse(JSON.stringify(returned));
  const keys = [...fits.keys()].join(' or ');
  throw new Error(
    `it must return nothing, or an object with a valid ${keys}, and it returned ${JSON.stringify(returned)}.`,
  );
}
