import type { StepArgs, StepResult } from '../../agent/context.ts';
import { isObject, type Json, parseLoosely, type Ref } from '../../boundary/json.ts';
import { type Head, type Part, textOf } from '../../boundary/message.ts';
import type { Checked } from '../../boundary/outcome.ts';
import type { Entry } from '../../boundary/transcript.ts';
import { checkCustom } from '../../contracts/custom.ts';
import { checkFindings } from '../../contracts/findings.ts';
import { checkPlain, checkProse, checkSelection } from '../../contracts/parents.ts';
import type { CheckResult } from '../../contracts/verdict.ts';
import { loadTrees } from '../../journal/results.ts';
import { callsIn, lastReply, loadTranscript, shownIn } from '../../journal/transcripts.ts';
import { repairRequest } from '../../prompts/wording.ts';
import { compileSchema } from '../../schema/validator.ts';
import { getStopSignal, type StepContext } from '../runtime.ts';
import { StepRecord } from '../step-record.ts';
import { unlessStopped } from '../unless-stopped.ts';

/** More than this cannot be mended at once, and would crowd the window. */
const MOST_FAULTS_SENT = 20;

/** Guarantee 4: only a valid return is a success. A bad one goes back to its author with the exact faults. */
export async function check(context: StepContext, args: StepArgs<'check'>, key: string): Promise<StepResult<'check'>> {
  const { journal } = context.runtime;
  const slot = new StepRecord(context, key, args);
  const earlier = await slot.earlier<'return.checked', Ref<Checked> | undefined>('return.checked');
  let { checks, result: checked } = earlier ?? {};
  if (!checks) {
    // A check in the caller's code may take any time.
    const verdict = await unlessStopped(judge(context, args), getStopSignal(context));
    if ('stopped' in verdict) return verdict;
    checks = verdict.checks;
    checked = verdict.checked && journal.put(verdict.checked);
    slot.record(
      { type: 'return.checked', boundaryId: context.task.brief.boundaryId, transcript: args.transcript, checks },
      checked,
    );
  }

  const all = checks.flatMap((one) => one.faults);
  const more = all.length - MOST_FAULTS_SENT;
  const faults = more > 0 ? [...all.slice(0, MOST_FAULTS_SENT), `[cut: ${more} more faults]`] : all;
  if (faults.length === 0) return { faults, checked, feedback: [] };
  const text = repairRequest(faults);
  const toCalls = callsIn(await lastReply(journal, args.transcript)).map(
    ({ id, name }): Entry => ({ role: 'tool', callId: id, name, output: journal.put({ text }), isError: true }),
  );
  return { faults, checked, feedback: toCalls.length > 0 ? toCalls : [{ role: 'user', text }] };
}

async function judge(context: StepContext, args: StepArgs<'check'>): Promise<CheckResult> {
  const { journal, resources } = context.runtime;
  const { contract } = context.task.brief;
  const kit = await resources.get(context);
  const { head, entries } = await loadTranscript(journal, args.transcript);
  const parts = await lastReply(journal, args.transcript);
  const read = readReturn(parts, {
    head,
    stop: args.stop,
    plain: contract.kind === 'plain',
    most: kit.maxOutputTokens,
  });
  if ('fault' in read) return { checks: [{ name: 'reply', faults: [read.fault] }] };

  const schema = {
    name: 'schema',
    faults: contract.kind === 'plain' ? [] : (await compileSchema(kit.schema))(read.value),
  };
  if (schema.faults.length > 0) return { checks: [schema] };
  const returned = {
    ...context,
    value: read.value,
    shown: await shownIn(journal, entries),
    below: await loadTrees(journal, args.below),
    previous: context.task.state ? await loadTrees(journal, [(await journal.get(context.task.state)).result]) : [],
    earlier: args.earlier && (await journal.get(args.earlier)),
  };
  if (contract.kind === 'plain') return checkPlain(returned);

  let verdict: CheckResult;
  if (contract.kind === 'custom') verdict = await checkCustom(returned, contract);
  else if (contract.kind === 'findings') verdict = await checkFindings(returned, contract.questions);
  else verdict = await (contract.kind === 'selection' ? checkSelection(returned) : checkProse(returned));
  return { ...verdict, checks: [schema, ...verdict.checks] };
}

function readReturn(
  parts: Part[],
  { head, stop, plain, most }: { head: Head; stop: StepArgs<'check'>['stop']; plain: boolean; most: number },
): { value: Json } | { fault: string } {
  if (stop === 'cut')
    return { fault: `Your reply was cut off at the limit of ${most} tokens, and none of it was used. Be briefer.` };
  if (stop !== 'done') return { fault: 'Your reply was refused or stopped by the provider, and none of it was used.' };

  const [finish] = callsIn(parts);
  const text = (finish?.input ?? textOf(parts)).trim();
  if (text === '') return { fault: 'Your reply was empty.' };
  if (!finish && plain) return { value: text };
  if (!finish && head.tools.length > 0) return { fault: 'You replied with text. Return by calling finish.' };

  const parsed = parseLoosely(text);
  if ('error' in parsed) return { fault: `Your return must be one JSON object that fits the schema: ${parsed.error}` };
  if (!plain) return parsed;
  const message = isObject(parsed.value) ? parsed.value.message : undefined;
  return typeof message === 'string' && message.trim() !== ''
    ? { value: message }
    : { fault: 'message: must be your whole answer, as text.' };
}
