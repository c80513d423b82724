import type { StepArgs } from '../../agent/context.ts';
import type { Cause } from '../../boundary/outcome.ts';
import type { Passage } from '../../boundary/passage.ts';
import type { Transcript } from '../../boundary/transcript.ts';
import { addUsage, type Usage } from '../../boundary/usage.ts';
import { loadFollowedRun } from '../../cells/followed-run.ts';
import { buildTable } from '../../cells/table.ts';
import type { GrammarRequest } from '../../contracts/contract-kind.ts';
import { buildGrammar } from '../../contracts/kinds.ts';
import type { RecordedEvent } from '../../journal/events.ts';
import { loadTrees } from '../../journal/results.ts';
import { collectShownPassages } from '../../journal/transcripts.ts';
import type { Answer, CallFailure, Model } from '../../models/model.ts';
import type { ReportHeaders } from '../../models/scheduling/pacer.ts';
import { buildPrompt, type Prompt } from '../../prompts/build-prompt.ts';
import { measureHead } from '../../prompts/messages.ts';
import type { LocatedPassage } from '../../retrieval/source-library.ts';
import type { AgentModel, AgentResources } from '../agent-resources.ts';
import { reserveCall } from '../budget/reserve-call.ts';
import type { FallbackRoute } from '../fallback.ts';
import { getStopSignal, type StepContext } from '../runtime.ts';
import { isModelOfRole } from '../setup.ts';

export type Caller = Pick<Model, 'call' | 'addedTokens'>;
export type CallEnded = Extract<RecordedEvent, { type: 'call.ended' }>;

/** `settle` must be called after the event is recorded, so that no waiting call starts before then. */
type AnsweredCall = { ok: true; event: CallEnded; settle(): Promise<void> };
type CallResult = AnsweredCall | { ok: true; refused: Cause } | CallFailure;

/** The state of one model step, shared by all of its tries and models. */
export interface Turn {
  context: StepContext;
  agentResources: AgentResources;
  args: StepArgs<'model'>;
  route: FallbackRoute;
  usage: Usage;
  /** The call is the reviewer's. It is charged to the agent, but is not one of its turns, and cannot stop the run. */
  isReview?: true;
  /** Set if this call is the one that met an error which stops the run. */
  fatal?: Cause;
}

/** One request to one model. */
interface Attempt {
  turn: Turn;
  model: AgentModel;
  caller: Caller;
  /** The share that the prompt is cut down to, once the provider has said that it is over the window. */
  promptScale: number;
  /** The model's id, if it is a fallback and not the agent's own. */
  fallback: string | undefined;
}

interface SendOptions {
  prompt: Prompt;
  maxOutputTokens: number;
  onBegin: () => void;
  onHeaders: ReportHeaders | undefined;
}

const PROMPT_SCALES = [1, 0.6, 0.3];
const BYTES_PER_TOKEN = 4;

/** Ends a call's wait for its model, because a fallback can take it. The scheduler never retries this kind. */
const HANDED_OVER: CallFailure = {
  ok: false,
  kind: 'rejected',
  message: 'The model is not taking calls.',
  maybeBilled: false,
};

/** Whether a failure lies with the model and not with the request, so that another model may do better. */
export function isUnavailable(failure: CallFailure): boolean {
  return failure === HANDED_OVER || ['busy', 'transient', 'fatal'].includes(failure.kind);
}

/** Calls one model through its scheduler, with retries. If the prompt overflows the window, it tries a shorter one. */
export async function callModel(turn: Turn, model: AgentModel, caller: Caller): Promise<CallResult> {
  const { context, agentResources, args } = turn;
  const { resources, journal } = context.runtime;
  const { id, minCachedTokens = Infinity } = model.facts;
  const { boundaryId } = context.task.brief;
  const fallback = id === agentResources.facts.id ? undefined : id;
  const cacheable = args.turn === 1 && measureHead(agentResources.head).tokens >= minCachedTokens;
  // A model object's first call goes alone too, since only its request shows how much the others must reserve.
  const warm = cacheable ? agentResources.headRef : caller.addedTokens && id;

  let result: CallResult = HANDED_OVER;
  for (const promptScale of PROMPT_SCALES) {
    result = await resources
      .getScheduler(id)
      .run((onBegin) => tryCall({ turn, model, caller, promptScale, fallback }, onBegin), {
        signal: getStopSignal(context),
        urgent: isUnderWay(turn),
        warm,
        onRetry: ({ message }, waitMs) => journal.emit({ type: 'call.retrying', boundaryId, message, waitMs }),
      });
    if (result.ok || result.kind !== 'overflow') break;
  }
  return result;
}

/**
 * Makes one request. It runs only once the scheduler admits it, so a queued agent holds no transcript and no budget.
 */
async function tryCall(attempt: Attempt, onBegin: () => void): Promise<CallResult> {
  const { turn, model, promptScale, fallback } = attempt;
  const { context, agentResources } = turn;
  const { journal, runId } = context.runtime;
  const { boundaryId } = context.task.brief;
  if (shouldHandOver(attempt)) return HANDED_OVER;
  const prompt = await buildPrompt(journal, {
    ...turn.args,
    promptScale,
    runId,
    shared: agentResources,
    bounds: model,
    fallback,
  });

  const addedTokens = attempt.caller.addedTokens ? attempt.caller.addedTokens() : 0;
  const reserved = await reserveCall(context, { model, size: prompt.size, addedTokens, fresh: !isUnderWay(turn) });
  if ('code' in reserved) return { ok: true, refused: reserved };
  const { maxOutputTokens, worst, lowered } = reserved;
  const onHeaders = await keepPace(attempt, prompt);

  // The start is recorded before sending, so that the call counts against the limits even if this process dies.
  journal.record({ type: 'call.started', boundaryId, worst, ...describeOrigin(attempt) });
  await journal.flush();
  const answer = await send(attempt, { prompt, maxOutputTokens, onBegin, onHeaders });

  const usage = reserved.charge(answer);
  turn.usage = addUsage(turn.usage, usage);
  // A reply that the budget cut short is not the agent's fault, and must not be replayed after the limit is raised.
  const cutByBudget = answer.ok && answer.stop === 'cut' ? lowered : undefined;
  if (answer.ok && !cutByBudget) {
    return {
      ok: true,
      event: storeAnswer(attempt, prompt, answer),
      settle: () => reserved.settle(usage, turn.isReview ? undefined : answer),
    };
  }

  // A failure is handled before the call is settled, since that would let a waiting call start.
  const failure = answer.ok ? (cutByBudget as Cause) : answer;
  journal.record({ type: 'call.failed', boundaryId, message: failure.message, usage, ...describeOrigin(attempt) });
  const result: CallResult = 'code' in failure ? { ok: true, refused: failure } : handleFailure(attempt, failure);
  await reserved.settle(usage);
  return result;
}

/** Waits for room under the provider's rate limits. A call that has a fallback does not: a refusal hands it over. */
async function keepPace({ turn, model }: Attempt, { size }: Prompt): Promise<ReportHeaders | undefined> {
  if (turn.route.hasAlternative(model)) return undefined;
  return turn.context.runtime.resources.getPacer(model.facts.id).wait({
    tokens: size.counted + size.bytes / BYTES_PER_TOKEN,
    signal: getStopSignal(turn.context),
    urgent: isUnderWay(turn),
  });
}

async function send(
  { turn: { context, isReview }, model, caller }: Attempt,
  { prompt, maxOutputTokens, onBegin, onHeaders }: SendOptions,
): Promise<Answer | CallFailure> {
  const { resources, journal } = context.runtime;
  const { brief } = context.task;
  let endReply: ((answered: boolean) => void) | undefined;
  const answer = await caller.call({
    head: prompt.head,
    messages: prompt.messages,
    maxOutputTokens,
    reasoningTokens: model.reasoningTokens,
    contextTokens: model.contextTokens,
    settings: model.settings,
    async grammar() {
      if (isReview) return prompt.head.output ?? {};
      const shown = await context.runtime.library.loadShown(await collectShownPassages(journal, prompt.entries));
      const passages = shown.map(({ passage }) => passage);
      const answers = await loadAnswers(context, prompt);
      return buildGrammar({
        brief,
        messages: prompt.messages,
        passages,
        answers,
        subjects: findSubjects(context, shown),
      });
    },
    signal: getStopSignal(context),
    onHeaders,
    onBegin() {
      endReply ??= resources.getAvailability(model.facts.id).trackReply();
      onBegin();
    },
    onText: isReview ? undefined : (text) => journal.emit({ type: 'text.delta', boundaryId: brief.boundaryId, text }),
    onReasoning: isReview
      ? undefined
      : (text) => journal.emit({ type: 'reasoning.delta', boundaryId: brief.boundaryId, text }),
  });
  endReply?.(answer.ok);
  return answer;
}

async function loadAnswers({ runtime }: StepContext, { entries }: Prompt): Promise<GrammarRequest['answers']> {
  const below = entries.flatMap((entry) => (entry.role === 'user' && entry.below) || []);
  const { questions, followUp } = runtime.setup;
  if (followUp)
    return { questions: followUp.columns, cells: (await loadFollowedRun(runtime.journal, followUp)).table.cells };
  return { questions, cells: buildTable(await loadTrees(runtime.journal, below), questions).cells };
}

function findSubjects(
  { runtime: { library, setup }, task }: StepContext,
  shown: LocatedPassage[],
): GrammarRequest['subjects'] {
  if (!setup.followUp) return undefined;
  const named = library.items.listNamedIn(task.brief.task);
  const listPassages = (item: string): Passage[] =>
    shown.flatMap(({ source, passage }) => (library.isGivenTo(item, source) ? passage : []));
  return {
    named,
    passagesByItem: (named.length > 0 ? named : setup.followUp.items).map((item) => [item, listPassages(item)]),
  };
}

/**
 * A fatal failure stops the run only when the call has no other model to go to, and one of the run's roles needs the
 * model. If only a type of sub-agent names it, that sub-agent fails and the others go on.
 */
function handleFailure(attempt: Attempt, failure: CallFailure): CallFailure {
  const { turn, model } = attempt;
  const { resources, journal, stops, setup } = turn.context.runtime;
  const becameUnavailable = resources.getAvailability(model.facts.id).recordFailure(failure);
  if (turn.route.hasAlternative(model)) {
    if (becameUnavailable)
      journal.emit({ type: 'warning', message: `Calls go to a fallback model. ${failure.message}` });
  } else if (failure.kind === 'fatal' && !turn.isReview && isModelOfRole(setup, turn.context.task.agent.model)) {
    turn.fatal = { code: 'fatal', message: failure.message };
    stops.stop(turn.fatal);
  }
  return failure.kind !== 'fatal' && isUnavailable(failure) && shouldHandOver(attempt) ? HANDED_OVER : failure;
}

/** Whether work has been done that is lost unless this call is made. */
function isUnderWay({ args, context, isReview }: Turn): boolean {
  return isReview || args.turn > 1 || (context.group ?? 1) > 1 || context.task.hasDeclaredChildren === true;
}

function shouldHandOver({ turn, model }: Attempt): boolean {
  return (
    !turn.context.runtime.resources.getAvailability(model.facts.id).isAvailable && turn.route.hasAlternative(model)
  );
}

function describeOrigin({ turn, model, fallback }: Attempt): Pick<CallEnded, 'model' | 'reviewer'> {
  return turn.isReview ? { model: model.facts.id, reviewer: true } : { model: fallback };
}

function storeAnswer(attempt: Attempt, { link }: Prompt, { parts, stop, usage }: Answer): CallEnded {
  const { turn, fallback } = attempt;
  const { context, args } = turn;
  const tokens = usage.estimated ? undefined : usage.inputTokens + usage.outputTokens;
  const entries = [...link.entries, { role: 'assistant', parts, model: fallback } as const];
  const transcript = context.runtime.journal.put<Transcript>({ ...link, entries, tokens });
  const { boundaryId } = context.task.brief;
  const compacted = 'head' in link ? true : undefined;
  return {
    type: 'call.ended',
    boundaryId,
    turn: args.turn,
    group: context.group,
    usage,
    stop,
    transcript,
    compacted,
    ...describeOrigin(attempt),
  };
}
