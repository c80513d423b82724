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
import {
  ARRIVALS,
  type LoopContext,
  type StepResult,
  type Steps,
  type Task,
  type TaskResult,
} from '../../agent/context.ts';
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

// In the Temporal engine, a step is an activity and a child agent is a workflow. This file runs in Temporal's sandbox.
// The names of its exported functions are workflow types, which Temporal stores, so they must not change.

interface Child {
  task: Task;
  entered: StartedBoundary;
}

/** Runs a batch of sibling tasks, and returns their results in the same order. */
type RunChildren = (tasks: Task[]) => Promise<TaskResult[]>;

/** A workflow starts at most this many children of one batch itself. A larger batch is split into groups. */
const MAX_DIRECT_CHILDREN = 100;
const GROUPS_AT_ONCE = 10;

/** A step has no practical deadline: while its worker is alive, it may wait for a provider, a budget or a person. */
const STEP_OPTIONS: ActivityOptions = {
  startToCloseTimeout: '365 days',
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  retry: { initialInterval: '500 ms', maximumInterval: '10 s' },
};

const anyWorker = proxyActivities<Activities>(STEP_OPTIONS);

/** Starts the work without saving its result, for workflows whose history cannot grow long. */
const runDirectly: RunOnce = (_key, start) => start();

export function preflight(offer: PreflightRequest): Promise<string | null> {
  return anyWorker.consider(offer);
}

/** Runs one session. Cancelling this workflow cancels the run, which still records its end. */
export function run(session: RunSession): Promise<void> {
  const { cancelRequested } = CancellationScope.current();
  return CancellationScope.nonCancellable(async () => {
    cancelRequested.catch(() => CancellationScope.nonCancellable(() => anyWorker.cancel(session)));
    try {
      const [{ outcome }] = (await createChildRunner({ session, once: runDirectly })([
        await anyWorker.root(session),
      ])) as [TaskResult];
      await anyWorker.finish({ shift: session, end: { result: outcome.result } });
    } catch (error) {
      await anyWorker.finish({ shift: session, end: { error: rootCause(error) ?? 'a workflow failed' } });
      throw error;
    }
  });
}

export async function boundary(session: RunSession, child: Child, done: SavedResults = {}): Promise<TaskResult> {
  const { task, entered } = child;
  const ended = await runWithinHistoryLimits(done, (once) => {
    const runStep = createStepRunner();
    const context: LoopContext = {
      step: (key, name, args) => once(`step ${key}`, () => runStep(name, { shift: session, ...entered, key, args })),
      child: batchChildren(createChildRunner({ session, parent: entered.place, once })),
    };
    return runAgent(context, task);
  });
  return 'value' in ended ? ended.value : continueAsNew<typeof boundary>(session, child, ended.done);
}

/** Runs some of the children of a parent that has many. A group is not an agent, and writes nothing to the journal. */
export function group(session: RunSession, children: Child[]): Promise<TaskResult[]> {
  return executeChildren(session, children, runDirectly);
}

/**
 * The parent starts its children's boundaries itself, so that the journal lists them in the order requested. A child
 * whose outcome is already known needs no workflow.
 */
function createChildRunner({
  session,
  parent,
  once,
}: {
  session: RunSession;
  parent?: AttemptId;
  once: RunOnce;
}): RunChildren {
  const inOrder = pLimit(1);
  return async (tasks) => {
    const key = `enter ${nameTask(tasks[0] as Task)}`;
    const all = await inOrder(() => once(key, () => anyWorker.enter({ shift: session, parent, tasks })));
    const open = all.flatMap((entered, i) => ('ended' in entered ? [] : [{ task: tasks[i] as Task, entered }]));
    const ends = (await executeChildren(session, open, once)).reverse();
    return all.map((entered) => ('ended' in entered ? entered.ended : (ends.pop() as TaskResult)));
  };
}

async function executeChildren(session: RunSession, children: Child[], once: RunOnce): Promise<TaskResult[]> {
  const start = <T>({ task }: Child, execute: (workflowId: string) => Promise<T>): Promise<T> =>
    once(`child ${nameTask(task)}`, () => execute(createWorkflowId(task)), { inBackground: task.readIn === ARRIVALS });
  if (children.length <= MAX_DIRECT_CHILDREN) {
    return Promise.all(
      children.map((child) =>
        start(child, (workflowId) => executeChild(boundary, { workflowId, args: [session, child] })),
      ),
    );
  }

  let size = MAX_DIRECT_CHILDREN;
  while (children.length > size * MAX_DIRECT_CHILDREN) size *= MAX_DIRECT_CHILDREN;
  const groupHeads = children.filter((_child, i) => i % size === 0);
  const groups = await pLimit(GROUPS_AT_ONCE).map(groupHeads, (first, i) => {
    const groupChildren = children.slice(i * size, (i + 1) * size);
    return start(first, (workflowId) => executeChild(group, { workflowId, args: [session, groupChildren] }));
  });
  return groups.flat();
}

function nameTask({ brief, isRestarted }: Task): string {
  return isRestarted ? `${brief.boundaryId} again` : brief.boundaryId;
}

/**
 * Creates an id by which people can find a workflow. It stays short however deep the tree is, and its random suffix
 * keeps it distinct from the ids of earlier sessions.
 */
function createWorkflowId({ brief }: Task): string {
  return `${brief.runId} ${[...brief.boundaryId].slice(-50).join('')} ${uuid4().slice(0, 8)}`;
}

/**
 * Collects the children that are requested in one tick into a batch. This works because a parent requests all the
 * siblings of a hand-off before it awaits any of them. A background task goes alone, since it must not wait for
 * its siblings.
 */
function batchChildren(start: RunChildren): LoopContext['child'] {
  let batch: { tasks: Task[]; ended: Promise<TaskResult[]> } | undefined;
  const close = (tasks: Task[]): Promise<TaskResult[]> => {
    batch = undefined;
    return start(tasks);
  };
  return async (_key, task) => {
    if (task.readIn === ARRIVALS) return (await start([task]))[0] as TaskResult;
    const tasks = batch?.tasks ?? [];
    batch ??= { tasks, ended: Promise.resolve(tasks).then(close) };
    const position = tasks.push(task) - 1;
    return (await batch.ended)[position] as TaskResult;
  };
}

/**
 * Any worker can run a step, except that an agent's tool calls go to the worker that owns its tool state, such as its
 * shell. If that worker stops answering, the call goes back to the shared queue.
 */
function createStepRunner(): <K extends keyof Steps>(name: K, input: StepInput<K>) => Promise<StepResult<K>> {
  let owner: StepActivities | undefined;
  return async (name, input) => {
    const anywhere: StepActivities = anyWorker;
    for (;;) {
      const ownerOutput = name === 'tool' ? await owner?.[name](input).catch(() => undefined) : undefined;
      if (name === 'tool' && !ownerOutput) owner = undefined;
      const output = ownerOutput ?? (await anywhere[name](input));
      if ('result' in output) return output.result;
      const onlyOnce = { scheduleToStartTimeout: HEARTBEAT_TIMEOUT_MS, retry: { maximumAttempts: 1 } };
      owner = proxyActivities<StepActivities>({ ...STEP_OPTIONS, ...onlyOnce, taskQueue: output.elsewhere });
    }
  };
}
