import type { Claim } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import { createSubjectFinder } from '../boundary/scope.ts';
import { findFigureSpans, redactQuotedFigures, redactUnsupportedFigures } from '../claims/check-sentence.ts';
import type { ReturnContext } from './contract-kind.ts';

/** Redacts unsupported amounts from an agent's `unresolved` entries, which reach the report without being refused. */
export function redactUnresolved({ task: { brief } }: ReturnContext, entries: string[], claims: Claim[]): string[] {
  const given = [brief.task, ...brief.constraints.map(({ text }) => text)];
  if (brief.contract.kind === 'findings') given.push(...brief.contract.questions.map(({ ask }) => ask));
  const findSubject = createSubjectFinder(entries.length > 0 ? brief.scope : []);
  return entries.map((entry) => {
    if (findFigureSpans(entry).length === 0) return entry;
    const item = findSubject(entry);
    const cited = claims.filter((claim) => item === undefined || claim.item === item);
    return redactUnsupportedFigures(entry, { cited, names: brief.scope.filter((name) => entry.includes(name)), given });
  });
}

/** Says that a claim is in doubt. Its figures are left out, since a parent that reads this must not repeat them. */
export function describeDoubt({ doubt }: Claim): string {
  const reason = redactQuotedFigures(doubt?.reason ?? '');
  return `An answer needs review: ${redactUnsupportedFigures(reason, { cited: [], names: [], given: [] })}`;
}

/** Reads `QUESTION_ID: reason`, with or without the item's name before it. Any other entry is about the whole item. */
export function parseUnresolved(
  entries: string[],
  item: string,
  questions: Question[],
): { byQuestion: Map<string, string>; general: string[] } {
  const byQuestion = new Map<string, string>();
  const general: string[] = [];
  const findQuestion = createSubjectFinder(questions.map(({ id }) => id));
  const after = (entry: string, name: string): string =>
    entry.split(':').slice(name.split(':').length).join(':').trim();
  for (const written of entries.filter((entry) => entry.trim() !== '')) {
    const entry = createSubjectFinder([item])(written) === undefined ? written.trim() : after(written, item);
    const id = findQuestion(entry);
    if (id === undefined) general.push(entry || 'no reason was given');
    else byQuestion.set(id, after(entry, id) || 'no reason was given');
  }
  return { byQuestion, general };
}
