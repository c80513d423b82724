import type { Assertion, Claim, Source } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import type { JsonObject } from '../boundary/json.ts';
import { getCellKey } from '../cells/cell.ts';
import { type FollowedRun, listRelatedColumns } from '../cells/followed-run.ts';
import { isPointed, readAssertion } from '../claims/assertion.ts';
import { findForbiddingConstraint } from '../claims/constraints.ts';
import type { Place } from '../claims/context.ts';
import type { LocatedPassage } from '../retrieval/source-library.ts';
import { quote, suggest } from '../text/suggestions.ts';
import { ClaimChecker } from './claim-checker.ts';
import type { ReturnContext } from './contract-kind.ts';

/** A fact that the answer to a follow-up question takes from the stored sources. */
export interface NewClaim extends Assertion {
  /** What the answer's sentences call it, since its id is not known until it has been checked. */
  key: string;
  item: string;
  /** The id of one of the run's questions, or a question in words. */
  question: string;
  type?: Question['type'];
  passage: string;
}

interface Setting {
  returned: ReturnContext;
  followed: FollowedRun;
  shown: LocatedPassage[];
  checker: ClaimChecker;
}

/** Checks new claims as a worker's are checked. `found` has those that passed, by their keys. */
export async function checkNewClaims(
  claims: NewClaim[],
  returned: ReturnContext,
  followed: FollowedRun,
): Promise<{ checker: ClaimChecker; found: Map<string, Claim> }> {
  const shown = await returned.library.loadShown(returned.shown);
  const checker = new ClaimChecker(returned, shown);
  const found = new Map<string, Claim>();
  for (const [i, made] of claims.entries()) {
    const at = `claims[${i}] (${made.key})`;
    const isAmbiguous = claims.some((other) => other !== made && other.key === made.key);
    if (isAmbiguous) checker.refusals.ask(at, 'Another claim has the same key.');
    const claim = isAmbiguous ? undefined : await checkNewClaim(made, at, { returned, followed, shown, checker });
    if (claim) found.set(made.key, claim);
  }
  return { checker, found };
}

async function checkNewClaim(made: NewClaim, at: string, setting: Setting): Promise<Claim | undefined> {
  const { returned, followed, shown, checker } = setting;
  const { library } = returned;
  const refuse = (reason: string): undefined =>
    void checker.refusals.refuse(at, { item: made.item, question: made.question, statement: made.statement }, reason);
  const item = followed.items.length > 0 ? library.items.findItem(made.item) : null;
  if (item === undefined)
    return refuse(`${quote(made.item)} is not an item of the run. ${suggest(made.item, followed.items)}`);

  // A claim may rest only on what the item's own worker could have read.
  const isReadable = (source: Source): boolean => item === null || library.isGivenTo(item, source);
  const named = shown.filter(({ passage }) => passage.id === made.passage.trim());
  const cited = named.filter(({ source }) => isReadable(source)).slice(0, 1);
  const assertion = readAssertion(made as unknown as JsonObject);
  if (named[0] && cited.length === 0) return refuse(`${named[0].source.name} is not one of the sources of ${item}.`);
  if (cited.length === 0 && !isPointed(assertion))
    return refuse(`It cites "${made.passage}", which is not the id of a passage that was shown.`);

  const column = followed.columns.find(({ id, formula }) => id === made.question && !formula);
  return checker.check({
    at,
    assertion,
    item,
    question: column ?? { id: made.question, ask: made.question, type: made.type },
    cited,
    sources: [...new Set(shown.map(({ source }) => source))].filter(isReadable),
    findFault: (claim, places) => findEvasion(claim, places, setting),
  });
}

/** A column's question in other words must not get round that column's constraints, or the user's correction. */
function findEvasion(claim: Claim, places: Place[], { returned, followed }: Setting): string | undefined {
  const related = listRelatedColumns(claim.question ?? '', followed.columns);
  for (const { id } of related) {
    for (const { source } of places) {
      const rule = findForbiddingConstraint(source, returned.task.brief.constraints, id);
      if (rule) return `Breaks the constraint "${rule.text}": ${source.name} may not be used for ${id}.`;
    }
  }
  const keys = new Set(related.map(({ id }) => getCellKey({ item: claim.item, question: id })));
  const spots = listSpots(claim);
  const overruled = [...followed.table.overruled.values()].find(
    (other) => keys.has(getCellKey(other)) && !other.derivation && spots.includes(listSpots(other)[0] ?? ''),
  );
  if (!overruled) return undefined;
  return `The user has corrected this answer. Use the table's row for ${overruled.item}, ${overruled.question}.`;
}

/** Identifies each place in the sources at which a claim's answer, or an input of it, was read. */
function listSpots({ source, passage, found = [], derivation }: Claim): string[] {
  if (!derivation) return [`${source.hash} ${passage.id} ${found[0]?.start}`];
  return derivation.inputs.flatMap(({ evidence: at }) => (at ? `${at.hash} ${at.passage.id} ${at.found.start}` : []));
}
