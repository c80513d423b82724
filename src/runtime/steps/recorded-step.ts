import type { StepArgs, StepResult, Steps } from '../../agent/context.ts';
import type { RecordedEvent } from '../../journal/events.ts';
import type { StepContext } from '../runtime.ts';
import { StepRecord } from '../step-record.ts';

export type Step<K extends keyof Steps> = (
  context: StepContext,
  args: StepArgs<K>,
  key: string,
) => Promise<StepResult<K>>;

/** What the journal keeps of a step: an event, and any part of the result that is not in it. */
export interface Saved<T extends RecordedEvent['type'], Data = undefined> {
  event: Extract<RecordedEvent, { type: T }>;
  data?: Data;
}

export interface Performed<K extends keyof Steps, T extends RecordedEvent['type'], Data = undefined> {
  result: StepResult<K>;
  /** Left out when the step could not be done, so that a resumed run tries it again. */
  save?: Saved<T, Data>;
  /** Runs once the step is in the journal. */
  afterSave?(): Promise<void>;
}

interface Definition<K extends keyof Steps, T extends RecordedEvent['type'], Data> {
  /** The event that marks the step as done. */
  type: T;
  /** Does the work. A step needs `record` only if it must also write to the journal before it ends. */
  perform(context: StepContext, args: StepArgs<K>, record: StepRecord): Promise<Performed<K, T, Data>>;
  /** Rebuilds the result from what an earlier process saved. */
  restore(context: StepContext, args: StepArgs<K>, saved: Saved<T, Data>): StepResult<K> | Promise<StepResult<K>>;
}

/** Guarantee 8: a step that is in the journal is restored from it, and is never performed or paid for again. */
export function defineRecordedStep<K extends keyof Steps, T extends RecordedEvent['type'], Data = undefined>({
  type,
  perform,
  restore,
}: Definition<K, T, Data>): Step<K> {
  return async (context, args, key) => {
    const record = new StepRecord(context, key, args);
    const row = await record.find(type);
    if (row)
      return restore(context, args, { event: row.event as RecordedEvent, data: row.step?.result } as Saved<T, Data>);

    const { result, save, afterSave } = await perform(context, args, record);
    if (save) record.write(save.event, save.data);
    await afterSave?.();
    return result;
  };
}
