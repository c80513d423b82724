import { toCanonicalJson } from '../boundary/json.ts';
import type { CheckedReturn, Result } from '../boundary/outcome.ts';
import type { Scope } from '../boundary/scope.ts';
import type { AgentType, TreeNode } from '../boundary/spec.ts';
import { applyEvent, type BoundaryRecord, createRunRecord, type RunRecord } from '../journal/record.ts';
import { flattenResults } from '../journal/results.ts';
import { readRows } from '../journal/rows.ts';
import { listRuns } from '../journal/runs.ts';
import type { Store } from '../journal/store.ts';
import { loadTranscript } from '../journal/transcripts.ts';
import { estimateMessageTokens, loadMessages, measureHead } from '../prompts/messages.ts';
import { loadRunFromRecord, type StoredRun } from '../report/stored-run.ts';
import type { Setup } from '../runtime/setup.ts';
import { createSampleClaimId, getAgentType } from './sample-results.ts';

const MAX_RUNS = 5;
/** At most this many agents are sampled for each role in each run. */
const MAX_SAMPLED_AGENTS = 100;

/** An agent's usage as ratios, so that it can be applied to a prompt of another size. */
export interface UsageProfile {
  calls: number;
  toolCalls: number;
  /** The input tokens that the provider counted over all calls, per estimated token of the first prompt. */
  input: number;
  /** The input tokens of the largest call, per estimated token of the first prompt. */
  largest: number;
  /** The output tokens per unit, as `countOutputUnits` counts them. */
  output: number;
}

export interface RoleUsage extends Record<'usual' | 'least' | 'most', UsageProfile> {
  runs: string[];
}

/** What a job's latest runs predict about its next run. */
export interface History {
  usageByRole: Map<string, RoleUsage>;
  /** Finds what this agent returned last time. A worker that has never run borrows another worker's return. */
  findReturn(node: TreeNode): CheckedReturn | undefined;
}

export const NO_HISTORY: History = { usageByRole: new Map(), findReturn: () => undefined };

interface Sample {
  runId: string;
  boundary: BoundaryRecord;
  prompt: number;
  units: number;
}

/** A return that names every scope item grows with the scope, so each item is a unit. Any other return is one unit. */
export function countOutputUnits({ contract }: AgentType, scope: Scope): number {
  return contract.kind === 'custom' && contract.covers ? Math.max(1, scope.length) : 1;
}

/**
 * Loads usage from earlier runs with the job's name. A run counts for a role only if the role had the same model,
 * tools, contract and reasoning effort.
 */
export async function loadHistory(store: Store, setup: Setup): Promise<History> {
  const samples = new Map<string, Sample[]>();
  const results = new Map<string, Result>();
  const listed = (await listRuns(store)).filter((run) => run.name === setup.name && !run.replay && run.usage.calls > 0);
  let used = 0;
  for (const { runId } of listed.slice(0, MAX_RUNS * 4)) {
    const run = await loadRunFromRecord(store, await loadWithoutLostCalls(store, runId));
    const roles = ['root', 'supervisor', 'worker'].filter(
      (role) => fingerprintRole(setup, role) === fingerprintRole(run.setup, role),
    );
    const known = roles.filter((role) => Object.hasOwn(setup.types, role));
    for (const role of known) samples.set(role, [...(samples.get(role) ?? []), ...(await collectSamples(run, role))]);
    // A parent's return names its workers' claims, so it is of no use without theirs.
    for (const result of roles.includes('worker') ? flattenResults([run.tree]) : []) {
      const key = buildResultKey(result);
      if (result.status === 'accepted' && known.includes(result.type ?? '') && !results.has(key))
        results.set(key, result);
    }
    if (known.length > 0 && ++used === MAX_RUNS) break;
  }
  const usageByRole = [...samples]
    .filter(([, some]) => some.length > 0)
    .map(([role, some]) => [role, summarizeSamples(some)] as const);
  return { usageByRole: new Map(usageByRole), findReturn: createReturnLookup(results) };
}

/**
 * Loads a run without its interrupted calls. They are recorded at their worst-case cost, which would skew a forecast.
 */
async function loadWithoutLostCalls(store: Store, runId: string): Promise<RunRecord> {
  const record = createRunRecord(runId);
  for await (const { event } of readRows(store, runId)) {
    if (event.type !== 'call.started' && event.type !== 'call.failed') applyEvent(record, event);
  }
  return record;
}

function fingerprintRole(setup: Setup, role: string): string {
  const { model = setup.model, tools = [], contract, settings } = setup.types[role] ?? {};
  return toCanonicalJson([model, tools, contract ?? null, settings?.reasoning ?? setup.settings?.reasoning]);
}

function buildResultKey({ type, scope }: Pick<Result, 'type' | 'scope'>): string {
  return JSON.stringify([type, scope]);
}

async function collectSamples({ record, blobs, setup }: StoredRun, role: string): Promise<Sample[]> {
  const ended = [...record.boundaries.values()].filter(
    ({ agentType, status, usage }) => agentType === role && usage.calls > 0 && ['accepted', 'failed'].includes(status),
  );
  const samples: Sample[] = [];
  for (const boundary of ended.filter((_, i) => i % Math.ceil(ended.length / MAX_SAMPLED_AGENTS) === 0)) {
    if (!boundary.transcript) continue;
    const { head, entries } = await loadTranscript(blobs, boundary.transcript);
    const prompt =
      measureHead(head).tokens + estimateMessageTokens(await loadMessages(blobs, entries.slice(0, 1), record.id));
    samples.push({
      runId: record.id,
      boundary,
      prompt,
      units: countOutputUnits(getAgentType(setup, role), boundary.scope),
    });
  }
  return samples;
}

function summarizeSamples(samples: Sample[]): RoleUsage {
  const each = samples.map((sample) => averageSamples([sample]));
  const usual = averageSamples(samples);
  const extreme = (pick: (...values: number[]) => number): UsageProfile => {
    const keys = Object.keys(usual) as (keyof UsageProfile)[];
    return { ...usual, ...Object.fromEntries(keys.map((key) => [key, pick(...each.map((profile) => profile[key]))])) };
  };
  return {
    usual,
    least: extreme(Math.min),
    most: extreme(Math.max),
    runs: [...new Set(samples.map((one) => one.runId))],
  };
}

function averageSamples(samples: Sample[]): UsageProfile {
  const sum = (of: (sample: Sample) => number): number => samples.reduce((total, one) => total + of(one), 0);
  const prompts = sum(({ prompt }) => prompt);
  // The reviewer is forecast apart from the agents.
  const sumOwn = (key: 'calls' | 'inputTokens' | 'outputTokens'): number =>
    sum(({ boundary }) => boundary.usage[key] - (boundary.reviewUsage?.[key] ?? 0));
  return {
    calls: sumOwn('calls') / samples.length,
    toolCalls: sum(({ boundary }) => boundary.toolCalls) / samples.length,
    input: sumOwn('inputTokens') / prompts,
    largest: sum(({ boundary }) => boundary.largestInput) / prompts,
    output: sumOwn('outputTokens') / sum(({ units }) => units),
  };
}

function createReturnLookup(results: Map<string, Result>): History['findReturn'] {
  const workers = [...results.values()].filter(({ type }) => type === 'worker');
  return (node) => {
    const own = results.get(buildResultKey(node));
    if (own) return { ...own, value: own.value ?? null };
    const other = workers[Number.parseInt(createSampleClaimId(node.name), 16) % workers.length];
    if (!other || node.type !== 'worker') return undefined;
    // Claims are deduplicated by id and unresolved entries by text, so the borrowed ones must be made distinct.
    const claims = other.claims.map((claim) => ({
      ...claim,
      id: createSampleClaimId(claim.id + node.name),
      item: node.name,
    }));
    const unresolved = other.unresolved.map((entry) => entry.replace(other.scope[0] ?? '', () => node.name));
    const kept = claims.map(({ id }) => id);
    return { value: other.value ?? null, answered: node.scope, claims, kept, unresolved, refused: [] };
  };
}
