import { BrieftreeError } from '../boundary/errors.ts';
import { ROOT } from '../boundary/ids.ts';
import { dropUnusableChecks } from '../job/constraints.ts';
import type { Job } from '../job/job.ts';
import { type PreparedJob, prepareJob } from '../job/prepare.ts';
import { Blobs } from '../journal/blobs.ts';
import { withStore } from '../journal/open-store.ts';
import type { RunRecord } from '../journal/record.ts';
import type { Store } from '../journal/store.ts';
import { NO_MODEL_NAMED } from '../models/local/facts.ts';
import { loadRunSetup } from '../report/stored-run.ts';
import type { RunResult } from '../report/summary.ts';
import { truncateLine } from '../report/text.ts';
import type { Client } from '../runtime/runtime.ts';
import type { ToolState } from '../runtime/tool-state.ts';
import { withRunLock } from './drive.ts';
import { buildRunResult, emitWarnings, execute } from './execute.ts';
import type { CommonOptions, ConversationOptions } from './options.ts';
import { loadUnfinishedWork } from './resume.ts';

/** What a conversation keeps in memory between messages. */
interface ConversationState {
  id: string;
  unsent: string[];
  toolState: ToolState;
  client?: Client;
}

type Options = ConversationOptions & CommonOptions;

const NAME_LENGTH = 60;
/** With the lock held, a run can be `running` only on a cluster, where it outlives the process that started it. */
const UNFINISHED: RunRecord['status'][] = ['interrupted', 'waiting', 'running'];

/** Runs a conversation until its next reply. A message leaves `unsent` only once the journal has recorded it. */
export async function converse(
  { id, unsent, ...sessionState }: ConversationState,
  options: Options,
): Promise<RunResult> {
  const messages = [...unsent];
  const { setup, bindings, warnings, modelReason } = await prepareMessage(messages.join('\n\n') || 'Go on.', options);
  return withStore({ ...options, create: options.id === undefined }, (store) =>
    withRunLock(store, id, async (record) => {
      const start = record.start;
      await assertCanOpen(store, record, { mustExist: options.id !== undefined, hasMessage: messages.length > 0 });
      if (!start) emitWarnings(warnings, id, options);
      if (messages.length === 0 && record.status === 'complete') return buildRunResult(store, record, bindings);

      // An earlier message that was interrupted, or that waits for approval, is finished before a new one starts.
      if (start && (messages.length === 0 || UNFINISHED.includes(record.status))) {
        const work = await loadUnfinishedWork(store, record, { ...options, bindings });
        const result = await execute(store, record, { ...work, ...sessionState }, options);
        if (messages.length === 0 || result.status === 'waiting' || result.status === 'cancelled') return result;
      }

      const usesDefaultModel = modelReason === NO_MODEL_NAMED;
      const work = {
        setup: { ...setup, name: start?.name ?? setup.name },
        bindings,
        usesDefaultModel,
        ...sessionState,
      };
      const onEvent: Options['onEvent'] = (event) => {
        if (event.type === 'run.started') unsent.splice(0, messages.length);
        return options.onEvent?.(event);
      };
      return execute(store, record, { ...work, state: record.boundaries.get(ROOT)?.state }, { ...options, onEvent });
    }),
  );
}

async function assertCanOpen(
  store: Store,
  record: RunRecord,
  { mustExist, hasMessage }: { mustExist: boolean; hasMessage: boolean },
): Promise<void> {
  if (!record.start && !mustExist) {
    if (!hasMessage) throw new BrieftreeError('bad-usage', 'There is nothing to run. Call `send` first.');
  } else if ((await loadRunSetup(new Blobs(store), record)).kind !== 'conversation') {
    throw new BrieftreeError('bad-usage', `Run ${record.id} is a job, not a conversation. Use \`resume\` for it.`);
  }
}

/** Prepares a message as a job that has no scope, and whose root ends with a plain reply. */
async function prepareMessage(task: string, options: Options): Promise<PreparedJob> {
  const { model, providers, constraints, agentTypes, prices, allowHosts, web, mcpServers, ...role } =
    options.agent.options;
  const { workspace = '.', limits, env = process.env } = options;
  const tools = [...new Set([...(role.tools ?? []), ...Object.keys(mcpServers ?? {})])];
  const name = truncateLine(task, NAME_LENGTH);
  const shared = { model, providers, constraints, agentTypes, prices, allowHosts, web, mcpServers, limits };
  const job: Job = { name, task, ...shared, root: { ...role, tools }, baseDir: workspace, workspace: '.' };
  const { setup, ...prepared } = await prepareJob(job, { env });
  const types = { ...setup.types, root: { ...setup.types.root, contract: { kind: 'plain' } as const } };
  const rules = dropUnusableChecks(setup.constraints, types, (message) => prepared.warnings.push(message));
  const tree = { ...setup.tree, scope: [] };
  return { ...prepared, setup: { ...setup, kind: 'conversation', tree, types, constraints: rules } };
}
