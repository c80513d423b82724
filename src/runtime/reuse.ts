import type { AgentState, ReusedResult } from '../agent/context.ts';
import type { Ref } from '../boundary/json.ts';
import type { Result } from '../boundary/outcome.ts';
import { checkClaimConstraints } from '../claims/constraints.ts';
import { runValidator } from '../contracts/custom.ts';
import { getStopSignal, type StepContext } from './runtime.ts';

/** Finds an accepted result of another run that started from the same inputs and is still valid. */
export async function findReusable(context: StepContext, inputs: string): Promise<ReusedResult | undefined> {
  const { journal } = context.runtime;
  for (const { event, step } of (await journal.findInOtherRuns(context.attemptId.id)).reverse()) {
    if (event.type !== 'boundary.ended' || step?.inputs !== inputs || event.outcome.status !== 'accepted') continue;
    if (await isStillValid(context, await journal.get(event.outcome.result))) {
      const { runId, at } = event.reused ?? event;
      return { runId, at, state: event.state as Ref<AgentState> };
    }
  }
  return undefined;
}

/**
 * Fetches the result's web pages again and reruns the checks in code, because the hash of its inputs does not cover
 * them.
 */
export async function isStillValid(context: StepContext, result: Result): Promise<boolean> {
  const { library, bindings } = context.runtime;
  if (!result.reusable || wasRefusedInCode(context, result)) return false;
  // What the reviewer failed to read gets another chance.
  if (context.runtime.setup.reviewer && [...result.claims, ...(result.doubted ?? [])].some(({ reviewed }) => !reviewed))
    return false;
  const declared = await library.loadForScope(result.shown.length > 0 ? result.scope : [], getStopSignal(context));
  for (const { ref, source } of await library.load(result.shown.map((shown) => shown.source))) {
    if (declared.stored.some((one) => one.ref === ref)) continue;
    const now = source.url === undefined ? undefined : await library.fetch(source.url, getStopSignal(context));
    if (!now || !('ref' in now) || now.ref !== ref) return false;
  }
  for (const claim of result.claims) {
    if (await checkClaimConstraints(claim, context.task.brief.constraints, bindings.predicates)) return false;
  }
  return (
    (await runValidator(bindings.validators.get(context.task.agent.type ?? ''), result.value ?? null)).length === 0
  );
}

/**
 * A predicate may now pass a claim that it refused before. Refused claims are not stored whole, so they cannot be
 * rechecked.
 */
function wasRefusedInCode({ task }: StepContext, { refused }: Result): boolean {
  const inCode = task.brief.constraints.filter(({ check }) => check?.predicate);
  return refused.some(({ reason }) => inCode.some(({ text }) => reason.includes(text)));
}
