import {
  type ActivityOptions,
  CancellationScope,
  continueAsNew,
  executeChild,
  proxyActivities,
  rootCause,
  uuid4,
} from '@temporalio/workflow';
import pLimit from 'p-limit';
import type { LoopContext, StepResult, Steps, Task, TaskResult } from '../../agent/context.ts';
import { runAgent } from '../../agent/loop.ts';
import type { AttemptId } from '../../runtime/runtime.ts';
import { type RunOnce, runWithinHistoryLimits, type SavedResults } from './history-limits.ts';
import {
  type Activities,
  HEARTBEAT_TIMEOUT_MS,
  type PreflightRequest,
  type RunSession,
  type StartedBoundary,
  type StepActivities,
  type StepInput,
} from './protocol.ts';

// The Temporal engine: a step is an activity, and a child is a workflow. This file runs in Temporal's sandbox.

interface Child {
  task: Task;
  entered: StartedBoundary;
}

/** Runs the children of one crossing, and gives their ends in the same order. */
type RunChildren = (tasks: Task[]) => Promise<TaskResult[]>;

/** A workflow starts at most this many children for one crossing. More are spread over groups, a few at a time. */
const MAX_DIRECT_CHILDREN = 100;
const GROUPS_AT_ONCE = 10;

/** A step has no deadline of its own: it may wait for a provider, a budget or a person, as long as its worker lives. */
const STEP_OPTIONS: ActivityOptions = {
  startToCloseTimeout: '365 days',
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  retry: { initialInterval: '500 ms', maximumInterval: '10 s' },
};

const anyWorker = proxyActivities<Activities>(STEP_OPTIONS);

/** For a workflow whose history cannot grow long. */
const runDirectly: RunOnce = (_key, start) => start();

export function preflight(offer: PreflightRequest): Promise<string | null> {
  return anyWorker.consider(offer);
}

/** A run from its start or resume to its end. To cancel the workflow is to cancel the run, which then winds down. */
export function run(shift: RunSession): Promise<void> {
  const { cancelRequested } = CancellationScope.current();
  return CancellationScope.nonCancellable(async () => {
    cancelRequested.catch(() => CancellationScope.nonCancellable(() => anyWorker.cancel(shift)));
    try {
      const [{ outcome }] = (await createChildRunner({ shift, once: runDirectly })([await anyWorker.root(shift)])) as [
        TaskResult,
      ];
      await anyWorker.finish({ shift, end: { result: outcome.result } });
    } catch (error) {
      await anyWorker.finish({ shift, end: { error: rootCause(error) ?? 'a workflow failed' } });
      throw error;
    }
  });
}

export async function boundary(shift: RunSession, child: Child, done: SavedResults = {}): Promise<TaskResult> {
  const { task, entered } = child;
  const ended = await runWithinHistoryLimits(done, (once) => {
    const takeStep = createStepRunner();
    const context: LoopContext = {
      step: (key, name, args) => once(`step ${key}`, () => takeStep(name, { shift, ...entered, key, args })),
      child: batchChildren(createChildRunner({ shift, parent: entered.place, once })),
    };
    return runAgent(context, task);
  });
  return 'value' in ended ? ended.value : continueAsNew<typeof boundary>(shift, child, ended.done);
}

/** Stands between a wide parent and some of its children. It is no agent, and leaves nothing in the journal. */
export function group(shift: RunSession, children: Child[]): Promise<TaskResult[]> {
  return executeChildren(shift, children, runDirectly);
}

/** A parent enters its children itself, so the journal has them in the order asked. Settled ones need no workflow. */
function createChildRunner({
  shift,
  parent,
  once,
}: {
  shift: RunSession;
  parent?: AttemptId;
  once: RunOnce;
}): RunChildren {
  const inOrder = pLimit(1);
  return async (tasks) => {
    const key = `enter ${tasks[0]?.brief.boundaryId}`;
    const all = await inOrder(() => once(key, () => anyWorker.enter({ shift, parent, tasks })));
    const open = all.flatMap((entered, i) => ('ended' in entered ? [] : [{ task: tasks[i] as Task, entered }]));
    const ends = (await executeChildren(shift, open, once)).reverse();
    return all.map((entered) => ('ended' in entered ? entered.ended : (ends.pop() as TaskResult)));
  };
}

async function executeChildren(shift: RunSession, children: Child[], once: RunOnce): Promise<TaskResult[]> {
  const start = <T>({ task }: Child, execute: (workflowId: string) => Promise<T>): Promise<T> =>
    once(`child ${task.brief.boundaryId}`, () => execute(createWorkflowId(task)));
  if (children.length <= MAX_DIRECT_CHILDREN) {
    return Promise.all(
      children.map((child) =>
        start(child, (workflowId) => executeChild(boundary, { workflowId, args: [shift, child] })),
      ),
    );
  }

  let size = MAX_DIRECT_CHILDREN;
  while (children.length > size * MAX_DIRECT_CHILDREN) size *= MAX_DIRECT_CHILDREN;
  const firsts = children.filter((_child, i) => i % size === 0);
  const groups = await pLimit(GROUPS_AT_ONCE).map(firsts, (first, i) => {
    const members = children.slice(i * size, (i + 1) * size);
    return start(first, (workflowId) => executeChild(group, { workflowId, args: [shift, members] }));
  });
  return groups.flat();
}

/** For people to find it by. It stays short however deep the tree, and differs from that of any earlier shift. */
function createWorkflowId({ brief }: Task): string {
  return `${brief.runId} ${[...brief.boundaryId].slice(-50).join('')} ${uuid4().slice(0, 8)}`;
}

/** The door starts all the children of a crossing before it yields, so they can be handed on together. */
function batchChildren(start: RunChildren): LoopContext['child'] {
  let crossing: { tasks: Task[]; ended: Promise<TaskResult[]> } | undefined;
  const close = (tasks: Task[]): Promise<TaskResult[]> => {
    crossing = undefined;
    return start(tasks);
  };
  return async (_key, task) => {
    const tasks = crossing?.tasks ?? [];
    crossing ??= { tasks, ended: Promise.resolve(tasks).then(close) };
    const position = tasks.push(task) - 1;
    return (await crossing.ended)[position] as TaskResult;
  };
}

/** Any worker takes a step, but an agent's tool calls go to the one that has its shell, while that answers. */
function createStepRunner(): <K extends keyof Steps>(name: K, input: StepInput<K>) => Promise<StepResult<K>> {
  let keeper: StepActivities | undefined;
  return async (name, input) => {
    const anywhere: StepActivities = anyWorker;
    for (;;) {
      const kept = name === 'tool' ? await keeper?.[name](input).catch(() => undefined) : undefined;
      if (name === 'tool' && !kept) keeper = undefined;
      const output = kept ?? (await anywhere[name](input));
      if ('result' in output) return output.result;
      const onlyOnce = { scheduleToStartTimeout: HEARTBEAT_TIMEOUT_MS, retry: { maximumAttempts: 1 } };
      keeper = proxyActivities<StepActivities>({ ...STEP_OPTIONS, ...onlyOnce, taskQueue: output.elsewhere });
    }
  };
}
