import type { Question } from '../boundary/contract.ts';
import type { Refusal } from '../boundary/outcome.ts';
import { foldName } from '../boundary/scope.ts';
import { redactQuotedFigures } from '../claims/check-sentence.ts';
import { findForbiddingConstraint } from '../claims/constraints.ts';
import { measureWordOverlap } from '../claims/wording.ts';
import type { LocatedPassage } from '../retrieval/source-library.ts';
import type { ReturnContext } from './contract-kind.ts';

interface OpenQuestion {
  question: Question;
  /** The worker's own reason. */
  said?: string;
  refused: Refusal[];
  shown: LocatedPassage[];
}

/**
 * Explains why a question has no claim, from the worker's own reason and any refusal or constraint that applies.
 * `entry` is the whole account, for `unresolved`. `reason` leads with the cause, for the empty cell.
 */
export function explainGap(
  { task: { brief } }: ReturnContext,
  { question: { id, ask }, said, refused, shown }: OpenQuestion,
): { question: string; entry: string; reason: string } {
  const refusal = refused.findLast(({ question }) => question === id);
  if (refusal) {
    const entry = [said?.replace(/\.?$/, '.'), `A claim was refused: ${redactQuotedFigures(refusal.reason)}`];
    const broken = brief.constraints.find(({ text }) => refusal.reason.includes(`Breaks the constraint "${text}"`));
    const reason = broken
      ? `An answer was found, but it breaks the rule "${broken.text}"`
      : [entry[0], `The worker's answer was refused: ${keepFirstSentence(redactQuotedFigures(refusal.reason))}`]
          .filter(Boolean)
          .join(' ');
    return { question: id, entry: entry.filter(Boolean).join(' '), reason };
  }

  const own = said ?? 'it was not answered';
  for (const { source } of shown.filter(({ passage }) => measureWordOverlap(ask, passage.text) > 0)) {
    const rule = findForbiddingConstraint(source, brief.constraints, id);
    if (!rule || foldName(own).includes(foldName(rule.text))) continue;
    const reason = `The rule "${rule.text}" keeps ${source.name} out, and no other source gave an answer.`;
    return { question: id, entry: `${own} (${source.name} may not be used: "${rule.text}")`, reason };
  }
  return { question: id, entry: own, reason: own };
}

/** A refusal goes on to tell the model what to do about it, which is of no use to a reader. */
function keepFirstSentence(reason: string): string {
  return /^(?:"[^"]*"|[^"])*?\.(?= [A-Z])/.exec(reason)?.[0] ?? reason;
}
