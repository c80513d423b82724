import { checkClaim } from '../../src/claims/check-claim.ts';
import { findSubjects } from '../../src/retrieval/subjects.ts';
import { ItemNames } from '../../src/text/item-names.ts';

/** Checks a claim against one passage, or several, and sums up the verdict. */
export function checkAgainst(assertion, { passage, passages = [passage], source, item, items, aliases, question }) {
  const names = items && new ItemNames(items, aliases);
  const check = checkClaim(assertion, {
    cited: passages.map((one) => ({ source, passage: one })),
    item,
    question: typeof question === 'string' ? { ask: question } : question,
    findOwners: () => names && { names, ...findSubjects(source, source.name, names) },
  });
  const reason = check.faults.map((fault) => fault.reason).join(' ') || undefined;
  return { ...check, supported: check.verdict === 'found', reason, rules: check.faults.map(({ rule }) => rule) };
}
