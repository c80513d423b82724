import type { StepArgs, StepResult, Steps } from '../../agent/context.ts';
import { narrowToGroup } from '../question-groups.ts';
import type { StepContext } from '../runtime.ts';
import { assign } from './assign.ts';
import { arrive, cancelTasks, deliver, send } from './background.ts';
import { check } from './check.ts';
import { close } from './close.ts';
import { admit, observe, release, request, vet } from './delegation.ts';
import { isolate } from './isolate.ts';
import { model } from './model.ts';
import { open } from './open.ts';
import type { Step } from './recorded-step.ts';
import { review } from './review.ts';
import { tool } from './tool.ts';

const STEPS: { [K in keyof Steps]: Step<K> } = {
  assign,
  isolate,
  open,
  model,
  tool,
  request,
  vet,
  admit,
  release,
  observe,
  arrive,
  deliver,
  send,
  cancelTasks,
  check,
  review,
  close,
};

export const STEP_NAMES = Object.keys(STEPS) as (keyof Steps)[];

/** Runs a step, under either engine. Running it again is safe, because it finds what it recorded the first time. */
export function runStep<K extends keyof Steps>(
  context: StepContext,
  key: string,
  name: K,
  args: StepArgs<K>,
): Promise<StepResult<K>> {
  const run = (within: StepContext): Promise<StepResult<K>> => STEPS[name](within, args, key);
  return args.group ? narrowToGroup(context, args.group).then(run) : run(context);
}
