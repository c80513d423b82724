import type { z } from 'zod';
import { isObject } from '../boundary/json.ts';
import type { Path } from '../schema/close.ts';
import { quote, suggest } from '../text/suggestions.ts';
import { CODE_ONLY, jobDefinition } from './definition.ts';
import { FaultCollector, type ReportFault } from './faults.ts';
import type { Job } from './job.ts';

type Issue = z.core.$ZodIssue;

export const MAX_GROUP_DEPTH = 32;

/** Throws unless every key is known and every value has the right form. `prepareJob` checks what the values mean. */
export function validateJob(job: unknown): Job {
  const faults = new FaultCollector(isObject(job) ? job : {});
  if (!isObject(job)) faults.report([], `A job is a map with a name and a task, not ${describeValue(job)}.`);
  else if (job instanceof Promise) faults.report([], 'The job is a promise. Write `await` before it.');
  else if (nestsDeeperThan(job.scope, MAX_GROUP_DEPTH)) {
    faults.report(['scope'], `has more than ${MAX_GROUP_DEPTH} levels of groups. Use fewer.`);
  } else {
    for (const issue of jobDefinition.safeParse(job, { reportInput: true }).error?.issues ?? []) {
      reportIssue(issue, [], faults.report);
    }
  }
  faults.throwIfAny();
  return job as Job;
}

function nestsDeeperThan(value: unknown, levels: number): boolean {
  return isObject(value) && (levels === 0 || Object.values(value).some((inner) => nestsDeeperThan(inner, levels - 1)));
}

function reportIssue(issue: Issue, above: Path, report: ReportFault): void {
  const path = [...above, ...issue.path.map((key) => (typeof key === 'number' ? key : String(key)))];
  if (issue.code === 'unrecognized_keys') {
    const known = issue.message.split(' ');
    for (const key of issue.keys) report([...path, key], () => `is not a known key. ${suggest(key, known)}`);
    return;
  }
  const meant = issue.code === 'invalid_union' ? pickIntendedBranch(issue.errors, issue.input) : undefined;
  if (!meant) report(path, describeIssue(issue, path));
  for (const inner of meant ?? []) reportIssue(inner, path, report);
}

/** Lists the kinds of value that were expected. Returns undefined if the kind is right and the fault lies deeper. */
function listExpectedKinds(issue: Issue): string[] | undefined {
  if (issue.path.length > 0) return undefined;
  if (issue.code === 'invalid_type') return [describeKind(issue.expected)];
  if (issue.code !== 'invalid_union') return issue.message === CODE_ONLY ? [] : undefined;
  const kinds = issue.errors.map(([first]) => first && listExpectedKinds(first));
  return kinds.every((kind) => kind !== undefined) ? kinds.flat() : undefined;
}

/** Picks the union branch that the author meant: the one that accepts this kind of value and the most of its keys. */
function pickIntendedBranch(branches: Issue[][], input: unknown): Issue[] | undefined {
  const countMismatches = (issues: Issue[]): number =>
    issues.reduce((sum, issue) => {
      if (issue.code === 'unrecognized_keys') return sum + (issue.path.length === 0 ? issue.keys.length : 0);
      const deeper = issue.code === 'invalid_union' && pickIntendedBranch(issue.errors, issue.input);
      if (deeper) return sum + (issue.path.length === 0 ? countMismatches(deeper) : 0);
      return sum + Number(isObject(input) && issue.path.length === 1 && Object.hasOwn(input, issue.path[0] ?? ''));
    }, 0);
  const entered = branches.filter(([first]) => first && !listExpectedKinds(first));
  return entered.toSorted((a, b) => countMismatches(a) - countMismatches(b))[0];
}

const KINDS = new Map([
  ['string', 'text'],
  ['int', 'a whole number'],
  ['array', 'a list'],
  ['object', 'a map'],
  ['record', 'a map'],
]);

function describeKind(kind: string): string {
  return KINDS.get(kind) ?? `a ${kind}`;
}

function describeIssue(issue: Issue, path: Path): string {
  switch (issue.code) {
    case 'invalid_type':
    case 'invalid_union': {
      const kinds = [...new Set(listExpectedKinds({ ...issue, path: [] }))].join(' or ');
      if (issue.input === undefined) return `is missing. Add it, as ${kinds}.`;
      return `must be ${kinds}, got ${describeValue(issue.input)}.${suggestFix(kinds, issue.input, path)}`;
    }
    case 'invalid_value':
      return `cannot be ${describeValue(issue.input)}. ${suggest(String(issue.input), issue.values.map(String))}`;
    case 'too_small':
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}, got ${describeValue(issue.input)}.`;
    case 'too_big':
      return `must be at most ${issue.maximum}, got ${describeValue(issue.input)}.`;
    default:
      return issue.message;
  }
}

function suggestFix(kinds: string, input: unknown, path: Path): string {
  if (input === null) return ' Fill it in or remove it.';
  if (kinds === 'text' && !Array.isArray(input)) return ' If it is meant as text, put it in quotes.';
  if (typeof input !== 'string') return '';
  if (path[0] === 'scope' && /\.[ct]sv$/i.test(input)) return ` Write { from: ${quote(input)}, item: COLUMN }.`;
  if (kinds.includes('number')) return ' Write digits alone, without quotes, and with a point for decimals.';
  return kinds.includes('list') ? ' Write it as [first, second].' : '';
}

function describeValue(value: unknown): string {
  if (value === null || value === undefined) return 'nothing';
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return String(value);
}
