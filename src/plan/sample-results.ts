import { carryUp, collectAnsweredItems } from '../boundary/carry-up.ts';
import type { Claim, Sentence } from '../boundary/claim.ts';
import type { Contract, CustomContract } from '../boundary/contract.ts';
import { isObject, type Json } from '../boundary/json.ts';
import { findValuesAtPath, splitPath } from '../boundary/json-path.ts';
import type { CheckedReturn } from '../boundary/outcome.ts';
import type { Scope } from '../boundary/scope.ts';
import type { AgentType, TreeNode } from '../boundary/spec.ts';
import { digest } from '../journal/refs.ts';
import type { ResultTree } from '../journal/results.ts';
import { buildResultSections } from '../prompts/child-results.ts';
import { estimateSectionTokens } from '../prompts/sections.ts';
import type { Setup } from '../runtime/setup.ts';
import { listAlternatives } from '../schema/keywords.ts';

// This file makes up typical results for agents that have not run. They are only measured, and never stored or shown.

const SENTENCE = 'word '.repeat(20);
const LIST_LENGTH = 3;
const MAX_DEPTH = 8;
/** A supervisor is taken to keep a quarter of the claims that come up, within these bounds. */
const KEPT = { share: 0.25, fewest: 6, most: 20 };

export interface PlacedNode {
  id: string;
  node: TreeNode;
  below: ResultTree[];
}

export function getAgentType(setup: Setup, role: string | undefined): AgentType {
  return setup.types[role ?? 'root'] as AgentType;
}

/** Builds the result that an agent would produce from `returned`, or else from a return of typical size. */
export function createSampleResult(
  setup: Setup,
  { id, node, below }: PlacedNode,
  returned?: CheckedReturn,
): ResultTree {
  const { contract } = getAgentType(setup, node.type);
  const children = below.map(({ result }) => result);
  const answered = below.length > 0 ? collectAnsweredItems(children) : node.scope;
  const offered = children.flatMap(({ kept }) => kept);
  const checked = returned ?? {
    unresolved: [],
    refused: [],
    answered,
    ...createTypicalReturn(contract, { id, node, below }, offered),
  };
  const own = { boundaryId: id, scope: node.scope };
  const ending = { status: 'accepted' } as const;
  const rest = { type: node.type, contract: contract.kind, shown: [], below: [], reusable: false };
  return {
    result: { ...checked, ...own, ...ending, ...rest, ...carryUp({ ...own, ending, checked }, children) },
    below,
  };
}

/** Estimates the tokens that one child's result takes in its parent's prompt. */
export function estimateResultTokens(setup: Setup, child: ResultTree, parent: TreeNode['type']): number {
  const { estimate } = getAgentType(setup, child.result.type);
  return estimate?.output ?? estimateSectionTokens(buildResultSections([child], getAgentType(setup, parent).contract));
}

export function createSampleClaimId(seed: string): string {
  return `c${digest(seed).slice(0, 10)}`;
}

function createTypicalReturn(
  contract: Contract,
  at: PlacedNode,
  offered: string[],
): Pick<CheckedReturn, 'value' | 'claims' | 'kept'> {
  const kept = offered.slice(0, Math.min(KEPT.most, Math.max(KEPT.fewest, Math.ceil(offered.length * KEPT.share))));
  const sentences = Array<Sentence>(LIST_LENGTH).fill({ cites: kept.slice(0, 2), text: SENTENCE });
  const buildReturn = (value: unknown, claims: Claim[]): ReturnType<typeof createTypicalReturn> => {
    return { value: value as Json, claims, kept: [...claims.map(({ id }) => id), ...kept] };
  };
  switch (contract.kind) {
    case 'findings': {
      const claims = contract.questions.map(({ id }) => createSampleClaim(at, id, id));
      const listed = claims.map(({ id: _, item: __, source: ___, passage, ...said }) => ({
        ...said,
        passage: passage.id,
      }));
      return buildReturn({ claims: listed, unresolved: [], summary: SENTENCE }, claims);
    }
    case 'selection':
      return buildReturn({ keep: kept, summary: sentences, unresolved: [] }, []);
    case 'prose':
    case 'answer':
      return buildReturn({ paragraphs: Array(LIST_LENGTH).fill(sentences), unresolved: [] }, []);
    case 'plain':
      return buildReturn(SENTENCE.repeat(LIST_LENGTH * LIST_LENGTH), []);
    case 'custom': {
      const value = createSampleValue(contract, at.node.scope);
      const made = contract.claims && at.below.length === 0 ? findValuesAtPath(value, contract.claims) : [];
      return buildReturn(
        value,
        made.map((claim) => createSampleClaim(at, null, claim.at)),
      );
    }
  }
}

function createSampleClaim({ id, node }: PlacedNode, question: string | null, key: string): Claim {
  return {
    id: createSampleClaimId(`${id} ${key}`),
    item: node.scope[0] ?? null,
    question,
    statement: SENTENCE,
    value: '$1,234.5 million',
    unit: 'USD',
    asOf: '2000-01-01',
    source: { name: 'sources/source.txt', hash: '', ref: '' },
    passage: { id: 'p00000000', text: '' },
  };
}

/**
 * Builds a value in the schema's shape, with a sentence for each string and a few elements in each list. The list that
 * `covers` names gets one element for each scope item.
 */
export function createSampleValue({ schema: root, covers }: CustomContract, scope: Scope): Json {
  const toName = splitPath(covers ?? '');
  const perItem = toName.lastIndexOf('[]');
  const sample = (written: Json | undefined, path: string[], item: string | undefined): Json => {
    const [schema = {}] = listAlternatives([written ?? true], root);
    const isOnTheWay = path.every((segment, i) => segment === toName[i]);
    if (path.length > MAX_DEPTH) return null;
    if (covers && isOnTheWay && path.length === toName.length) return item ?? '';
    if (Array.isArray(schema.enum)) return schema.enum[0] ?? null;
    if (isObject(schema.properties)) {
      const fields = Object.entries(schema.properties).filter(([key]) => path.length > 0 || key !== 'unresolved');
      return Object.fromEntries(fields.map(([key, inner]) => [key, sample(inner, [...path, key], item)]));
    }
    const types = [schema.type].flat();
    if (types.includes('array')) {
      const leadsToNames = isOnTheWay && toName[path.length] === '[]';
      const length = leadsToNames ? 1 : Math.min(LIST_LENGTH, Number(schema.maxItems ?? Infinity));
      const items = leadsToNames && path.length === perItem ? scope : Array<string | undefined>(length).fill(item);
      return items.map((one) => sample(schema.items, [...path, '[]'], one));
    }
    if (!types.includes('string')) return types.includes('object') ? SENTENCE : 1234.5;
    return SENTENCE.slice(0, schema.format ? 30 : Number(schema.maxLength ?? Infinity));
  };
  return sample(root, [], scope[0]);
}
