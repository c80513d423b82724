import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import type { AgentState } from '../agent/context.ts';
import { QUESTION_TYPES } from '../boundary/contract.ts';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import type { Ref } from '../boundary/json.ts';
import type { Part } from '../boundary/message.ts';
import type { Transcript } from '../boundary/transcript.ts';
import { NO_USAGE, type Usage } from '../boundary/usage.ts';
import { readRows } from '../journal/rows.ts';
import { loadLastReply, loadTranscript } from '../journal/transcripts.ts';
import type { Answer } from '../models/model.ts';
import type { Replay } from '../runtime/runtime.ts';
import { RecordedClaim, ReplayIds } from './replay-ids.ts';
import type { StoredRun } from './stored-run.ts';
import { summariseRun } from './summary.ts';

const FORMAT_VERSION = 1;

const Reply = z.object({
  parts: z.array(
    z.union([
      z.object({ type: z.literal('text'), text: z.string() }),
      z.object({ type: z.literal('call'), id: z.string(), name: z.string(), input: z.string() }),
    ]),
  ),
  stop: z.enum(['done', 'cut', 'refused', 'paused']),
  inputTokens: z.number().nonnegative(),
  outputTokens: z.number().nonnegative(),
});
type Reply = z.infer<typeof Reply>;

/** The reviewer's replies, by the turn whose return it read. */
const Reviews = z.record(z.string(), Reply);
type Reviews = z.infer<typeof Reviews>;

const Question = z.looseObject({ id: z.string(), ask: z.string(), type: z.enum(QUESTION_TYPES).optional() });

/** Some of a worker's questions as they were asked, with the ids of those that count and the replies to them. */
const Group = z.object({
  questions: z.array(Question),
  keep: z.array(z.string()).optional(),
  replies: z.array(Reply),
  reviews: Reviews.default({}),
});

/** What timing decided about background tasks, which a replay must decide in the same way. */
const Background = z.object({
  arrivals: z.array(z.object({ boundaryId: z.string(), key: z.string(), ended: z.array(z.string()) })),
  cancelled: z.array(z.object({ boundaryId: z.string(), message: z.string() })),
});
type Background = z.infer<typeof Background>;

const Recording = z.object({
  format: z.number(),
  model: z.string(),
  replies: z.record(z.string(), z.array(Reply)),
  reviews: z.record(z.string(), Reviews).default({}),
  groups: z.record(z.string(), z.array(Group)).default({}),
  // The claims only help to update ids, so a recording that was written by hand needs none.
  claims: z.array(RecordedClaim).catch([]),
  background: Background.default({ arrivals: [], cancelled: [] }),
});

/** Builds a recording: the run's result, with the model's replies by boundary and turn. */
export async function buildRecording(run: StoredRun): Promise<object> {
  const { blobs, record, setup } = run;
  const findCalls = await loadCalls(run);
  const [replies, reviews, groups] = [
    new Map<string, Reply[]>(),
    new Map<string, Reviews>(),
    new Map<string, object[]>(),
  ];
  for (const { id, reused, state } of record.boundaries.values()) {
    const ended = state && (await blobs.get(state as Ref<AgentState>));
    if (ended?.groups) {
      const recorded = ended.groups.map(async ({ contract, keep, number, transcript }) => ({
        questions: (await blobs.get(contract)).questions,
        keep,
        ...(number && !reused ? findCalls(id, number) : await loadReusedCalls(run, transcript)),
      }));
      groups.set(id, await Promise.all(recorded));
      continue;
    }
    const calls = reused ? await loadReusedCalls(run, ended?.transcript) : findCalls(id);
    if (calls) replies.set(id, calls.replies);
    if (calls?.reviews) reviews.set(id, calls.reviews);
  }
  const about = {
    format: FORMAT_VERSION,
    name: run.setup.name,
    startedAt: new Date(run.record.startedAt).toISOString(),
  };
  return {
    ...about,
    ...summariseRun(run),
    replies: Object.fromEntries(replies),
    reviews: setup.reviewer && Object.fromEntries(reviews),
    groups: groups.size > 0 ? Object.fromEntries(groups) : undefined,
    background: await loadBackground(run),
  };
}

async function loadBackground({ store, record }: StoredRun): Promise<Background | undefined> {
  const arrivals: Background['arrivals'] = [];
  for await (const { event } of readRows(store, record.id)) {
    if (event.type === 'tasks.checked')
      arrivals.push({ boundaryId: event.boundaryId, key: event.key, ended: event.ended });
  }
  const cancelled = [...record.boundaries.values()].flatMap(({ id, outcome }) =>
    outcome?.status === 'cancelled' && outcome.cause.byParent ? { boundaryId: id, message: outcome.cause.message } : [],
  );
  return arrivals.length + cancelled.length > 0 ? { arrivals, cancelled } : undefined;
}

/** The replies in one transcript, and the reviewer's replies to its returns. */
interface Calls {
  replies: Reply[];
  reviews?: Reviews;
}

/** Reads the run's own calls. Returns a function that finds those of a boundary, or of one group of its questions. */
async function loadCalls({
  store,
  blobs,
  record,
}: StoredRun): Promise<(id: string, group?: number) => Calls | undefined> {
  const byKey = new Map<string, Calls>();
  const getKey = (boundaryId: string, group = 0): string => `${group} ${boundaryId}`;
  for await (const { event } of readRows(store, record.id)) {
    if (event.type !== 'call.ended') continue;
    const reply = buildReply(await loadLastReply(blobs, event.transcript), event.stop, event.usage);
    const key = getKey(event.boundaryId, event.group);
    const calls = byKey.get(key) ?? { replies: [] };
    if (event.reviewer) calls.reviews = { ...calls.reviews, [event.turn]: reply };
    // A new attempt counts its turns from one again, so its replies replace those of the earlier attempt.
    else calls.replies = [...calls.replies.slice(0, event.turn - 1), reply];
    byKey.set(key, calls);
  }
  return (id, group) => byKey.get(getKey(id, group));
}

/** Reads a reused agent's replies from its transcript, which remains even if the original run has been pruned. */
async function loadReusedCalls({ blobs }: StoredRun, transcript: Ref<Transcript> | undefined): Promise<Calls> {
  const entries = transcript ? (await loadTranscript(blobs, transcript)).entries : [];
  return {
    replies: entries.flatMap((entry) => (entry.role === 'assistant' ? buildReply(entry.parts, 'done', NO_USAGE) : [])),
  };
}

function buildReply(parts: Part[], stop: Reply['stop'], usage: Usage): Reply {
  return Reply.parse({ parts: parts.filter(({ type }) => type !== 'reasoning'), stop, ...usage });
}

export async function loadRecording(file: string): Promise<{ model: string; replay: Replay }> {
  const refuse = (fault: string): never => {
    const fix = 'Make one with `brieftree export --format json`.';
    throw new BrieftreeError('bad-usage', `${file} cannot be replayed: ${fault}. ${fix}`);
  };
  const json: unknown = await readFile(file)
    .then((bytes) => JSON.parse(new TextDecoder().decode(bytes)))
    .catch((error) => refuse(getErrorMessage(error)));
  if (z.object({ format: z.number().gt(FORMAT_VERSION) }).safeParse(json).success)
    refuse('a newer brieftree recorded it');
  const { model, replies, reviews, groups, claims, background } =
    Recording.safeParse(json).data ?? refuse('it is not a recording of a run');
  const byBoundary = new Map(Object.entries(replies));
  const groupsByBoundary = new Map(Object.entries(groups));
  const getGroups = (id: string): z.infer<typeof Group>[] | undefined => groupsByBoundary.get(id);
  const ids = new ReplayIds(claims);
  const getAnswer: Replay['getAnswer'] = ({ boundaryId, group, turn }, shown) => {
    const reply = (group ? getGroups(boundaryId)?.[group - 1]?.replies : byBoundary.get(boundaryId))?.[turn - 1];
    return reply && toAnswer({ ...reply, parts: reply.parts.map((part) => ids.updatePart(part, shown)) });
  };
  const reviewsByBoundary = new Map(Object.entries(reviews));
  const getReview: Replay['getReview'] = ({ boundaryId, group, turn }) => {
    const reply = (group ? getGroups(boundaryId)?.[group - 1]?.reviews : reviewsByBoundary.get(boundaryId))?.[turn];
    return reply && toAnswer(reply);
  };
  const getArrivals: Replay['getArrivals'] = (id, key) =>
    background.arrivals.findLast((arrival) => arrival.boundaryId === id && arrival.key === key)?.ended;
  const getCancellation: Replay['getCancellation'] = (id) => {
    const message = background.cancelled.find(({ boundaryId }) => boundaryId === id)?.message;
    return message === undefined ? undefined : { code: 'cancelled', message, byParent: true };
  };
  const findCited: Replay['findCited'] = (stored, scope) => ids.findCited(stored, scope);
  return {
    model,
    replay: {
      getAnswer,
      getReview,
      getGroups,
      findCited,
      getArrivals,
      getCancellation,
      addClaims: (made) => ids.addClaims(made),
    },
  };
}

function toAnswer({ parts, stop, inputTokens, outputTokens }: Omit<Reply, 'parts'> & { parts: Part[] }): Answer {
  return { ok: true, parts, stop, usage: { calls: 1, inputTokens, outputTokens, usd: 0 } };
}
