import type { Question } from '../boundary/contract.ts';
import type { Json } from '../boundary/json.ts';
import type { CheckedReturn } from '../boundary/outcome.ts';
import { createSubjectFinder, type Scope } from '../boundary/scope.ts';
import type { FindingsReturn } from './findings.ts';

/** What came of one group of a worker's questions. */
export interface GroupReturn {
  asked: Question[];
  /** The questions whose answers count. */
  kept: Question[];
  checked: CheckedReturn;
}

type Findings = Omit<CheckedReturn, 'value' | 'answered'> & { listed: FindingsReturn['claims']; summary: string };

/** Joins the checked returns of a worker's groups into the one that its parent reads. No claim is changed. */
export function mergeFindings(scope: Scope, questions: Question[], groups: GroupReturn[]): CheckedReturn {
  const item = scope[0] ?? '';
  const parts = groups.map((group) => selectAnswers(item, group));
  const places = new Map<string | null, number>(questions.map(({ id }, place) => [id, place]));
  const inJobOrder = <T extends { question: string | null }>(lists: (T[] | undefined)[]): T[] =>
    lists.flatMap((list) => list ?? []).sort((a, b) => (places.get(a.question) ?? 0) - (places.get(b.question) ?? 0));

  const claims = inJobOrder(parts.map((part) => part.claims));
  const doubted = inJobOrder(parts.map((part) => part.doubted));
  const gaps = inJobOrder(parts.map((part) => part.gaps));
  const unresolved = [...new Set(parts.flatMap((part) => part.unresolved))];
  const summary = [...new Set(parts.flatMap((part) => part.summary || []))].join(' ');
  return {
    value: { claims: inJobOrder(parts.map((part) => part.listed)) as unknown as Json, unresolved, summary },
    answered: claims.length > 0 ? scope : [],
    unresolved,
    claims,
    ...(doubted.length > 0 && { doubted }),
    ...(gaps.length > 0 && { gaps }),
    kept: [...new Set([...claims.map(({ id }) => id), ...parts.flatMap((part) => part.kept)])],
    refused: parts.flatMap((part) => part.refused),
  };
}

/** Leaves out all that is about a question which no longer counts. The summary may be, so it goes too. */
function selectAnswers(item: string, { asked, kept, checked }: GroupReturn): Findings {
  const dropped = asked.filter((question) => !kept.includes(question)).map(({ id }) => id);
  const counts = ({ question }: { question: string | null }): boolean => !dropped.includes(question ?? '');
  const findDropped = createSubjectFinder(dropped.map((id) => `${item}: ${id}`));
  const droppedClaims = new Set(checked.claims.flatMap((claim) => (counts(claim) ? [] : claim.id)));
  const value = checked.value as unknown as FindingsReturn;
  return {
    listed: value.claims.filter(counts),
    summary: dropped.length > 0 ? '' : value.summary,
    unresolved: value.unresolved.filter((entry) => findDropped(entry) === undefined),
    claims: checked.claims.filter(counts),
    doubted: checked.doubted?.filter(counts),
    gaps: checked.gaps?.filter(counts),
    kept: checked.kept.filter((id) => !droppedClaims.has(id)),
    refused: checked.refused.filter(counts),
  };
}
