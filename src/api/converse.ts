import { BrieftreeError } from '../boundary/errors.ts';
import { ROOT } from '../boundary/ids.ts';
import { dropUnusableChecks } from '../job/constraints.ts';
import type { Job } from '../job/job.ts';
import { type PreparedJob, prepareJob } from '../job/prepare.ts';
import { listTools } from '../job/tool-list.ts';
import { Blobs } from '../journal/blobs.ts';
import { withStore } from '../journal/open-store.ts';
import type { RunRecord } from '../journal/record.ts';
import { parseRow } from '../journal/rows.ts';
import type { Store } from '../journal/store.ts';
import { NO_MODEL_NAMED } from '../models/local/facts.ts';
import { loadRunSetup } from '../report/stored-run.ts';
import type { RunResult } from '../report/summary.ts';
import { truncateLine } from '../report/text.ts';
import { getRootMailbox, listUnreadMessages } from '../runtime/mailbox.ts';
import type { Client } from '../runtime/runtime.ts';
import type { ToolState } from '../runtime/tool-state.ts';
import { withRunLock } from './drive.ts';
import { buildRunResult, emitWarnings, execute, type Work } from './execute.ts';
import type { CommonOptions, ConversationOptions } from './options.ts';
import type { Outbox, UserMessage } from './outbox.ts';
import { loadUnfinishedWork } from './resume.ts';

/** What a conversation keeps in memory between messages. */
interface ConversationState {
  id: string;
  outbox: Outbox;
  toolState: ToolState;
  client?: Client;
}

type Options = ConversationOptions & CommonOptions;

const NAME_LENGTH = 60;
/** With the lock held, a run can be `running` only on a cluster, where it outlives the process that started it. */
const UNFINISHED: RunRecord['status'][] = ['interrupted', 'waiting', 'running'];

/**
 * Runs a conversation until it has replied to every message, those that are sent meanwhile included. A message leaves
 * the outbox only for the journal.
 */
export async function converse(
  { id, outbox, ...sessionState }: ConversationState,
  options: Options,
): Promise<RunResult> {
  const sentBefore = outbox.list();
  const firstTask = joinTexts(sentBefore) || 'Go on.';
  const prepared = await prepareMessage(firstTask, options);
  const { bindings } = prepared;

  async function work(store: Store, record: RunRecord): Promise<RunResult> {
    const run = (given: Work, onStarted: Work['onStarted']): Promise<RunResult> =>
      execute(store, record, { ...given, ...sessionState, onStarted }, options).finally(() => outbox.disconnect());

    async function finishEarlierTask(): Promise<RunResult> {
      const earlier = await loadUnfinishedWork(store, record, { ...options, bindings });
      const mailbox = getRootMailbox(earlier.state);
      return run(earlier, (journal) => outbox.connect(journal, mailbox, sentBefore.splice(0).length));
    }

    async function startTask(stored: UserMessage[], unsent: UserMessage[]): Promise<RunResult> {
      const task = joinTexts([...stored, ...unsent]);
      const images = [...stored, ...unsent].flatMap((message) => message.images ?? []);
      const { setup, modelReason } = task === firstTask ? prepared : await prepareMessage(task, options);
      const state = record.boundaries.get(ROOT)?.state;
      const named = { ...setup, name: record.start?.name ?? setup.name, ...(images.length > 0 && { images }) };
      return run({ setup: named, bindings, state, usesDefaultModel: modelReason === NO_MODEL_NAMED }, (journal) => {
        outbox.drop(unsent.length);
        outbox.connect(journal, getRootMailbox(state));
      });
    }

    await assertCanOpen(store, record, { mustExist: options.id !== undefined, hasMessage: sentBefore.length > 0 });
    if (!record.start) emitWarnings(prepared.warnings, id, options);
    const hasMessage = sentBefore.length > 0 || (await listStoredMessages(store, record)).length > 0;
    if (!hasMessage && record.status === 'complete') return buildRunResult(store, record, bindings);

    // An earlier message that was interrupted, or that waits for approval, is finished before a new one starts.
    const isUnfinished = record.start && (!hasMessage || UNFINISHED.includes(record.status));
    let result = isUnfinished ? await finishEarlierTask() : undefined;
    while (result?.status !== 'waiting' && result?.status !== 'cancelled') {
      const [stored, unsent] = [await listStoredMessages(store, record), outbox.list()];
      if (result && stored.length + unsent.length === 0) break;
      result = await startTask(stored, unsent);
    }
    return result;
  }

  return withStore({ ...options, create: options.id === undefined }, (store) =>
    withRunLock(store, id, (record) => work(store, record)),
  );
}

/** Lists the messages that were sent during the root's latest task, and that it has not read. */
async function listStoredMessages(store: Store, record: RunRecord): Promise<UserMessage[]> {
  const mailbox = getRootMailbox(record.start?.state);
  const rows = (await store.find(mailbox, record.id)).map(parseRow);
  const { transcript } = record.boundaries.get(ROOT) ?? {};
  const blobs = new Blobs(store);
  const unread = await listUnreadMessages(blobs, { mailbox, rows, transcript });
  return Promise.all(unread.map(async ({ text, images }) => ({ text, images: images && (await blobs.all(images)) })));
}

function joinTexts(messages: UserMessage[]): string {
  return messages.map(({ text }) => text).join('\n\n');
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

/** Prepares a message as a job that has no scope, and whose root ends with a plain reply unless it has `returns`. */
async function prepareMessage(task: string, options: Options): Promise<PreparedJob> {
  const { model, providers, constraints, agentTypes, prices, allowHosts, web, mcpServers, hooks, ...role } =
    options.agent.options;
  const { workspace = '.', limits, returns, sandbox, projectInstructions, env = process.env } = options;
  const tools = [...new Set([...listTools(role.tools), ...Object.keys(mcpServers ?? {})])];
  const name = truncateLine(task, NAME_LENGTH);
  const shared = { model, providers, constraints, agentTypes, prices, allowHosts, web, mcpServers, hooks, limits };
  const job: Job = {
    name,
    task,
    ...shared,
    root: { ...role, tools, returns },
    baseDir: workspace,
    workspace: '.',
    sandbox,
    projectInstructions,
  };
  const { setup, ...prepared } = await prepareJob(job, { env, withUserAgents: true });
  const types = returns
    ? setup.types
    : { ...setup.types, root: { ...setup.types.root, contract: { kind: 'plain' } as const } };
  const rules = dropUnusableChecks(setup.constraints, types, (message) => prepared.warnings.push(message));
  const tree = { ...setup.tree, scope: [] };
  return { ...prepared, setup: { ...setup, kind: 'conversation', tree, types, constraints: rules } };
}
