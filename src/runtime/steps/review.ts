import type { StepArgs, StepResult, Stopped } from '../../agent/context.ts';
import type { Ref } from '../../boundary/json.ts';
import { joinTextParts } from '../../boundary/message.ts';
import type { Transcript } from '../../boundary/transcript.ts';
import { type Opinions, type ReviewCase, readOpinions } from '../../claims/review.ts';
import { loadLastReply } from '../../journal/transcripts.ts';
import { buildReviewSections } from '../../prompts/review.ts';
import { getStopSignal, type StepContext } from '../runtime.ts';
import { resolveReviewer } from '../setup.ts';
import { requestReply } from './model.ts';
import { defineRecordedStep, type Performed, type Step } from './recorded-step.ts';

type Reviewed = Exclude<StepResult<'review'>, Stopped>;

/**
 * Asks the reviewer about one return, in a fresh context. A review that fails is recorded too, with no opinions, so that
 * a resumed run takes the same path.
 */
export const review: Step<'review'> = defineRecordedStep<'review', 'return.reviewed', Reviewed>({
  type: 'return.reviewed',
  perform: askReviewer,
  restore: (_context, _args, { data }) => data as Reviewed,
});

async function askReviewer(
  context: StepContext,
  args: StepArgs<'review'>,
): Promise<Performed<'review', 'return.reviewed', Reviewed>> {
  const { journal, resources, setup } = context.runtime;
  const { boundaryId, parentId, scope } = context.task.brief;
  const cases = await journal.get(args.cases as Ref<ReviewCase[]>);
  const earlier = args.earlier && (await journal.get(args.earlier as Ref<Opinions>));

  const agentResources = await resources.getReviewer();
  const brief = {
    boundaryId: `${boundaryId}:review`,
    parentId,
    scope: scope.length === 1 ? scope : [],
    task: 'Review each claim.',
  };
  const transcript = journal.put<Transcript>({
    head: agentResources.headRef,
    entries: [{ role: 'user', brief, sections: buildReviewSections(cases), text: '' }],
  });
  const asReviewer = { ...context, task: { ...context.task, agent: resolveReviewer(setup) } };
  const reply = await requestReply({
    context: asReviewer,
    agentResources,
    args: { transcript, add: [], turn: args.turn },
    isReview: true,
  });
  if ('stopped' in reply && getStopSignal(context).aborted) return { result: reply };

  const text = 'event' in reply ? joinTextParts(await loadLastReply(journal, reply.event.transcript)) : '';
  const opinions = readOpinions(text, cases);
  const unread = Object.values(opinions).filter((opinion) => opinion === null).length;
  const failure =
    'stopped' in reply
      ? reply.stopped.message
      : unread > 0
        ? `it gave no opinion on ${unread} of ${cases.length}`
        : undefined;
  if (failure)
    journal.emit({
      type: 'warning',
      message: `The reviewer failed for ${boundaryId}, so code's verdicts stand: ${failure}`,
    });

  // Nothing is awaited from here on, so that the call and the step reach the journal together.
  if ('event' in reply) journal.record(reply.event);
  const result: Reviewed = { opinions: journal.put({ ...earlier, ...opinions }), usage: reply.usage };
  const said = cases.map(({ id, about: { question, statement, answer } }) => ({
    question,
    statement,
    answer,
    ...opinions[id],
  }));
  const event = {
    type: 'return.reviewed',
    boundaryId,
    cases: cases.length,
    opinions: journal.put(said),
    failure,
  } as const;
  return { result, save: { event, data: result }, afterSave: 'settle' in reply ? reply.settle : undefined };
}
