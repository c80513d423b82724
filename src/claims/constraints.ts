import picomatch from 'picomatch';
import type { Claim, SourceSpec } from '../boundary/claim.ts';
import type { Constraint, ConstraintCheck, Predicate } from '../boundary/constraint.ts';
import { getErrorMessage } from '../boundary/errors.ts';
import { formatDate, parseDate } from '../text/dates.ts';

/** Why constraints keep a claim out. */
export interface Violation {
  /** It quotes each constraint that the claim breaks. */
  reason: string;
  /** Set when the caller's own check threw. That is no fault of the claim's author, who cannot mend it. */
  isCallersError?: true;
}

export async function checkClaimConstraints(
  claim: Claim,
  constraints: Constraint[],
  predicates: Map<string, Predicate>,
): Promise<Violation | undefined> {
  const faults: string[] = [];
  const errors: string[] = [];
  for (const { text, check } of constraints) {
    if (!check || !appliesToQuestion(check, claim.question)) continue;
    try {
      const fault =
        checkSource(claim.source, check) ??
        checkAsOfDate(claim.asOf, check.asOfFrom) ??
        (check.predicate ? await runPredicate(claim, predicates.get(text)) : undefined);
      if (fault) faults.push(`Breaks the constraint "${text}": ${fault}`);
    } catch (error) {
      errors.push(
        `Your check of the constraint "${text}" threw an error, so the claim was kept out: ${getErrorMessage(error)}`,
      );
    }
  }
  if (faults.length > 0) return { reason: faults.join(' ') };
  return errors.length > 0 ? { reason: errors.join(' '), isCallersError: true } : undefined;
}

/** Finds the first constraint that forbids citing this source for this question. */
export function findForbiddingConstraint(
  source: SourceSpec,
  constraints: Constraint[],
  questionId: string | null,
): Constraint | undefined {
  return constraints.find(({ check }) => check && appliesToQuestion(check, questionId) && forbids(check, source));
}

const verdicts = new WeakMap<ConstraintCheck, WeakMap<SourceSpec, boolean>>();

/** The answer is remembered, because every worker asks about every shared source. */
function forbids(check: ConstraintCheck, source: SourceSpec): boolean {
  let known = verdicts.get(check);
  if (!known) {
    known = new WeakMap();
    verdicts.set(check, known);
  }
  if (!known.has(source)) known.set(source, checkSource(source, check) !== undefined);
  return known.get(source) === true;
}

function appliesToQuestion({ questions }: ConstraintCheck, question: string | null): boolean {
  return !questions || (question !== null && questions.includes(question));
}

/** A redirect cannot evade a rule: either address can ban a source, and only the final address can allow it. */
function checkSource(source: SourceSpec, { sources, notSources }: ConstraintCheck): string | undefined {
  const { url, redirectedTo } = source;
  const path = source.tool ? `tool:${source.tool}` : source.path;
  const name = redirectedTo ? `${url}, which leads to ${redirectedTo},` : (path ?? url);
  const read = { path, url: redirectedTo ?? url };
  const banned = notSources?.find((glob) => matchesGlob(source, glob) || matchesGlob(read, glob));
  if (banned !== undefined) return `the source ${name} matches ${banned}.`;
  if (sources && !sources.some((glob) => matchesGlob(read, glob)))
    return `the source ${name} is not among ${sources.join(', ')}.`;
  return undefined;
}

/** Rewords what `checkSource` told a model, for a reader who has the rule's text and no use for its globs. */
export function replaceGlobs(text: string, constraints: Constraint[]): string {
  let plain = text;
  for (const { check } of constraints) {
    for (const glob of check?.notSources ?? []) plain = plain.replaceAll(` matches ${glob}.`, ' is ruled out.');
    if (check?.sources)
      plain = plain.replaceAll(` is not among ${check.sources.join(', ')}.`, ' is not one that it allows.');
  }
  return plain;
}

/** A glob with no slash matches any one part of a path or URL: a file's name, a folder's, or the host. */
function matchesGlob({ path, url }: SourceSpec, glob: string): boolean {
  const names = [...(path ? [path.replaceAll('\\', '/')] : []), ...(url ? listUrlSpellings(url) : [])];
  if (names.includes(glob)) return true;
  const isMatch = picomatch(glob, { dot: true, nocase: true });
  return names.some((name) => {
    // Wildcards never match "..", so the path is also tried without its leading "../" segments.
    const below = name.replace(/^(?:\.{0,2}\/)+/, '');
    const parts = glob.includes('/') ? [] : name.split('/').filter(Boolean);
    return [name, below, ...parts].some((candidate) => candidate !== '' && isMatch(candidate));
  });
}

function listUrlSpellings(url: string): string[] {
  if (!URL.canParse(url)) return [url];
  const { origin, host, hostname, pathname } = new URL(url);
  const path = pathname.replace(/%[0-7][\da-f]/gi, decodeURIComponent);
  return [`${origin}${path}`, `${host}${path}`, `${hostname}${path}`, `${hostname.replace(/^www\./, '')}${path}`];
}

/** A partial date passes only if its first day does: "2024" is not known to be on or after 2024-11-01. */
function checkAsOfDate(asOf: string | null | undefined, from: string | undefined): string | undefined {
  if (!from) return undefined;
  const date = parseDate(asOf);
  if (!date) return `the claim has no as-of date, and needs one on or after ${from}.`;
  if (formatDate({ year: date.year, month: date.month ?? 1, day: date.day ?? 1 }) >= from) return undefined;
  if (from.startsWith(formatDate(date)))
    return `${asOf} may be before ${from}; give the full date if the source has it.`;
  return `it is as of ${asOf}, before ${from}.`;
}

async function runPredicate(claim: Claim, predicate: Predicate | undefined): Promise<string | undefined> {
  if (!predicate) return 'its check is a function that this process was not given.';
  const result = await predicate(structuredClone(claim));
  return result === true ? undefined : result || 'its check refused the claim.';
}
