import type { StepArgs, StepResult, Stopped } from '../../agent/context.ts';
import type { Ref } from '../../boundary/json.ts';
import type { CheckedReturn } from '../../boundary/outcome.ts';
import type { Entry } from '../../boundary/transcript.ts';
import { loadFollowedRun } from '../../cells/followed-run.ts';
import type { Opinions } from '../../claims/review.ts';
import type { CheckResult } from '../../contracts/contract-kind.ts';
import { checkReturn } from '../../contracts/kinds.ts';
import { readReturn } from '../../contracts/read-return.ts';
import { loadTrees } from '../../journal/results.ts';
import { collectShownPassages, filterToolCalls, loadLastReply, loadTranscript } from '../../journal/transcripts.ts';
import { limitFaults, writeRepairRequest } from '../../prompts/repair-request.ts';
import { callHook } from '../hooks.ts';
import { getStopSignal, type StepContext } from '../runtime.ts';
import { unlessStopped } from '../unless-stopped.ts';
import { defineRecordedStep, type Saved, type Step } from './recorded-step.ts';

type SavedCheck = Saved<'return.checked', Ref<CheckedReturn>>;

/** Guarantee 4: only a valid return is a success. A bad one goes back to its author with the exact faults. */
export const check: Step<'check'> = defineRecordedStep<'check', 'return.checked', Ref<CheckedReturn>>({
  type: 'return.checked',
  async perform(context, args) {
    // A check in the caller's code may take any time.
    const checking = runChecks(context, args).then((checked) => applyReturnHook(context, checked));
    const outcome = await unlessStopped(checking, getStopSignal(context));
    if ('stopped' in outcome) return { result: outcome };
    if (outcome.toReview?.length) return { result: { toReview: context.runtime.journal.put(outcome.toReview) } };
    context.runtime.replay?.addClaims(outcome.checked?.claims ?? []);
    for (const message of outcome.warnings ?? []) context.runtime.journal.emit({ type: 'warning', message });
    const { boundaryId } = context.task.brief;
    const save: SavedCheck = {
      event: { type: 'return.checked', boundaryId, transcript: args.transcript, checks: outcome.checks },
      data: outcome.checked && context.runtime.journal.put(outcome.checked),
    };
    return { save, result: await buildFeedback(context, args, save) };
  },
  restore: buildFeedback,
});

async function runChecks(context: StepContext, args: StepArgs<'check'>): Promise<CheckResult> {
  const { task } = context;
  const { journal, resources, library, setup, bindings } = context.runtime;
  const { schema, maxOutputTokens } = await resources.get(context);
  const { head, entries } = await loadTranscript(journal, args.transcript);
  const plain = task.brief.contract.kind === 'plain';
  const read = readReturn(await loadLastReply(journal, args.transcript), {
    head,
    stop: args.stop,
    plain,
    maxOutputTokens,
  });
  if ('fault' in read) return { checks: [{ name: 'reply', faults: [read.fault] }] };

  const returned = {
    task,
    value: read.value,
    shown: await collectShownPassages(journal, entries),
    below: await loadTrees(journal, args.below),
    previous: task.state ? await loadTrees(journal, [(await journal.get(task.state)).result]) : [],
    followed: setup.followUp && (await loadFollowedRun(journal, setup.followUp)),
    earlier: args.earlier && (await journal.get(args.earlier)),
    library,
    questions: setup.questions,
    opinions: setup.reviewer && (args.opinions ? await journal.get(args.opinions as Ref<Opinions>) : {}),
    predicates: bindings.predicates,
    validator: bindings.validators.get(task.agent.type ?? ''),
  };
  return checkReturn(returned, schema);
}

/** The hook sees whatever could be accepted. If it finds a fault, no part of the return is kept. */
async function applyReturnHook(context: StepContext, result: CheckResult): Promise<CheckResult | Stopped> {
  const { checks, checked } = result;
  if (!checked || result.toReview?.length || !context.runtime.bindings.hooks.afterReturn) return result;
  const decision = await callHook(context, 'afterReturn', { task: context.task.brief.task, value: checked.value });
  if ('stopped' in decision) return decision;
  const faults = decision.fault === undefined ? [] : [decision.fault];
  return {
    ...result,
    checks: [...checks, { name: 'afterReturn', faults }],
    checked: faults.length > 0 ? undefined : checked,
  };
}

/** A return that came as a tool call is answered as one, since providers refuse a call that has no result. */
async function buildFeedback(
  { runtime: { journal } }: StepContext,
  { transcript }: StepArgs<'check'>,
  { event, data: checked }: SavedCheck,
): Promise<StepResult<'check'>> {
  const faults = limitFaults(event.checks.flatMap((one) => one.faults));
  if (faults.length === 0) return { faults, checked, feedback: [] };
  const text = writeRepairRequest(faults);
  const toolResults = filterToolCalls(await loadLastReply(journal, transcript)).map(
    ({ id, name }): Entry => ({ role: 'tool', callId: id, name, output: journal.put({ text }), isError: true }),
  );
  return { faults, checked, feedback: toolResults.length > 0 ? toolResults : [{ role: 'user', text }] };
}
