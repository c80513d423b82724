import { ARRIVALS } from '../../agent/context.ts';
import type { Ref } from '../../boundary/json.ts';
import type { Entry } from '../../boundary/transcript.ts';
import { RESULTS_ARRIVED } from '../../prompts/notices.ts';
import { cancelTasks as cancel } from '../cancellations.ts';
import { StepRecord } from '../step-record.ts';
import { describeResults } from './delegation.ts';
import { defineRecordedStep, type Step } from './recorded-step.ts';

// The steps behind background tasks.

/** All of an attempt's arrivals share one key, so that a child can find the turn that read its result. */
export const arrive: Step<'arrive'> = async (context, { ended: seen, ...args }, key) => {
  const record = new StepRecord(context, ARRIVALS, { key, ...args });
  const earlier = (await record.find('tasks.checked'))?.event;
  if (earlier?.type === 'tasks.checked') return { ended: earlier.ended };
  const { boundaryId } = context.task.brief;
  const ended = context.runtime.replay?.getArrivals(boundaryId, key) ?? seen;
  record.write({ type: 'tasks.checked', boundaryId, key, readIn: args.readIn, running: args.running, ended });
  return { ended };
};

export const deliver: Step<'deliver'> = defineRecordedStep<'deliver', 'results.delivered', Ref<Entry>>({
  type: 'results.delivered',
  async perform(context, { results }) {
    const entry: Entry = { role: 'user', text: await describeResults(context, RESULTS_ARRIVED, results) };
    const from = results.map(({ name }) => name);
    const event = { type: 'results.delivered', boundaryId: context.task.brief.boundaryId, from } as const;
    return { result: { entry }, save: { event, data: context.runtime.journal.put(entry) } };
  },
  restore: async ({ runtime }, _args, { data }) => ({ entry: await runtime.journal.get(data as Ref<Entry>) }),
});

/** Each message is its own record of having been sent, so that no crash can come between the two. */
export const send: Step<'send'> = async (context, args, key) => {
  const { journal } = context.runtime;
  const step = { inputs: key };
  for (const { boundaryId, mailbox, text } of args.messages) {
    if ((await journal.findInThisRun(mailbox)).some((row) => row.step?.inputs === step.inputs)) continue;
    journal.record(
      { type: 'message.sent', boundaryId, text, from: context.task.brief.boundaryId },
      { key: mailbox, step },
    );
  }
  return null;
};

/** In a replay, a cancelled task stops by itself where its recording ends. */
export const cancelTasks: Step<'cancelTasks'> = async ({ runtime }, { tasks, final }) => {
  if (!runtime.replay) await cancel(runtime, tasks, final);
  return null;
};
