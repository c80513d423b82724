import type { Assertion, Claim } from '../boundary/claim.ts';
import type { FindingsContract, Question } from '../boundary/contract.ts';
import type { Json, JsonObject } from '../boundary/json.ts';
import type { Refusal } from '../boundary/outcome.ts';
import { foldName } from '../boundary/scope.ts';
import { isPointed, readAssertion } from '../claims/assertion.ts';
import { redactUnsupportedFigures } from '../claims/check-sentence.ts';
import { listPlaces, type Place } from '../claims/context.ts';
import type { LocatedPassage } from '../retrieval/source-library.ts';
import { listChildClaimIds } from './child-results.ts';
import { ClaimChecker } from './claim-checker.ts';
import type { CheckResult, ContractKind, ReturnContext } from './contract-kind.ts';
import { buildFindingsSchema, normalizeFindings } from './findings-schema.ts';
import { explainGap } from './gaps.ts';
import { buildFindingsGrammar } from './grammar/findings.ts';
import { mergeEarlierRefusals } from './refusals.ts';
import { describeDoubt, parseUnresolved, redactUnresolved } from './unresolved.ts';

export interface FindingsReturn {
  claims: (Assertion & { question: string; passage: string })[];
  unresolved: string[];
  summary: string;
}

export const POINTING_INSTRUCTIONS = `Code reads the answer at that \
place, and compares your statement and value with it. Point in one of three ways:
- row and column: the labels of a table's cell, as printed. Join the levels of a header, or a section and its row, as in \
"Diluted > Net income".
- quote: the few words that carry the answer, copied exactly. "…" may join parts of one passage.
- formula and inputs, for an answer that must be calculated. Each input has a name, a passage, and a row and column or a \
quote with one figure. A formula has + - * / ^, brackets, abs, min, max, sum and avg. Code applies each input's scale and \
printed sign, does the arithmetic and rounds, so leave value null and the result out of the statement.
Give a figure's value as printed, with its scale in unit, whatever scale the question asks for. Give a cost or a payment as \
a positive amount, even if it is printed in parentheses. An answer in words is your judgement: make the value a short but \
complete answer, and point to the quote or the formula that it rests on. Put no figure in a statement that is not in its \
passage or the question.`;

const INSTRUCTIONS = `Answer each question from the passages, with a claim that points to its evidence. ${POINTING_INSTRUCTIONS} \
Make one claim for each question, unless it is marked as having several; a list goes in one value.
Where no passage answers a question within the rules, put it in unresolved with the reason. That is a good answer, and a \
guess is not.`;

/** A worker's contract: for each question, a claim that points to its evidence, or the reason why there is none. */
export const findings: ContractKind<FindingsContract> = {
  instructions: () => INSTRUCTIONS,
  schema: buildFindingsSchema,
  normalize: normalizeFindings,
  check: checkFindings,
  grammar: ({ questions }, request) => buildFindingsGrammar(questions, request),
  summarize: (value) => (value as unknown as FindingsReturn).summary,
};

/** Checks each of a worker's claims at the place that it points to, and that no question was skipped. */
async function checkFindings(returned: ReturnContext, { questions }: FindingsContract): Promise<CheckResult> {
  const value = returned.value as unknown as FindingsReturn;
  const { scope } = returned.task.brief;
  const item = scope[0] ?? '';
  const shown = await returned.library.loadShown(returned.shown);
  const checker = await checkClaims(returned, { item, questions, shown });
  const { refusals, toReview } = checker;

  const said = parseUnresolved(
    redactUnresolved(returned, value.unresolved, [...checker.found.values()]),
    item,
    questions,
  );
  const findStatedReason = (id: string): string | undefined => said.byQuestion.get(id) ?? said.general[0];
  const { claims, doubted } = mergeEarlierClaims(returned, checker, { questions, withdrawn: said.byQuestion });
  const withdrawn = (returned.earlier?.doubted ?? []).filter(({ question }) => said.byQuestion.has(question ?? ''));
  const refused = mergeEarlierRefusals(returned, [...withdrawn.map(toRefusal), ...refusals.all]);

  const answered = new Set([...claims, ...doubted].map(({ question }) => question));
  const open = questions.filter(({ id }) => !answered.has(id));
  const gaps = open.map((question) =>
    explainGap(returned, { question, said: findStatedReason(question.id), refused, shown }),
  );
  const unresolved = [
    ...gaps.map(({ question, entry }) => `${item}: ${question}: ${entry}`),
    ...doubted.map((claim) => `${item}: ${claim.question}: ${describeDoubt(claim)}`),
    ...[...said.byQuestion].flatMap(([id, reason]) => (answered.has(id) ? `${item}: ${id}: ${reason}` : [])),
    ...said.general
      .slice(open.some(({ id }) => !said.byQuestion.has(id)) ? 1 : 0)
      .map((reason) => `${item}: ${reason}`),
  ];
  const faults = open
    .filter(({ id }) => findStatedReason(id) === undefined && !refusals.all.some(({ question }) => question === id))
    .map(({ id }) => `Question "${id}" has neither a claim nor an entry "${id}: REASON" in unresolved.`);
  const summary = redactUnsupportedFigures(
    value.summary,
    { cited: claims, names: [item], given: [] },
    { everyNumber: true },
  );
  return {
    checks: [...refusals.toChecks(returned), { name: 'questions', faults }],
    checked: {
      value: { claims: claims.map(listClaim), unresolved, summary },
      answered: claims.length > 0 ? scope : [],
      unresolved,
      claims,
      ...(doubted.length > 0 && { doubted }),
      ...(gaps.length > 0 && { gaps: gaps.map(({ question, reason }) => ({ question, reason })) }),
      kept: [...claims.map(({ id }) => id), ...listChildClaimIds(returned)],
      refused,
    },
    toReview,
    warnings: refusals.warnings,
  };
}

async function checkClaims(
  returned: ReturnContext,
  { item, questions, shown }: { item: string; questions: Question[]; shown: LocatedPassage[] },
): Promise<ClaimChecker> {
  const checker = new ClaimChecker(returned, shown);
  const sources = [...new Set(shown.map(({ source }) => source))];
  for (const [i, made] of (returned.value as unknown as FindingsReturn).claims.entries()) {
    const at = `claims[${i}] (${made.question})`;
    const assertion = readAssertion(made as unknown as JsonObject);
    // A pointer may name any passage of a source that was shown, as it does when a fault has offered it several.
    const isCited = ({ passage }: Place): boolean => passage.id === made.passage.trim();
    const place = shown.find(isCited) ?? (isPointed(assertion) ? sources.flatMap(listPlaces).find(isCited) : undefined);
    const cited = place ? [place] : [];
    if (cited.length > 0 || isPointed(assertion)) {
      await checker.check({ at, assertion, item, question: questions.find(({ id }) => id === made.question), cited });
    } else {
      const reason = `It cites "${made.passage}", which is not the id of a passage that was shown.`;
      checker.refusals.refuse(at, { item, question: made.question, statement: made.statement }, reason);
    }
  }
  return checker;
}

/** A repair often resends only the faulty claims, so an earlier one stands unless it is replaced or withdrawn. */
function mergeEarlierClaims(
  { earlier }: ReturnContext,
  checker: ClaimChecker,
  { questions, withdrawn }: { questions: Question[]; withdrawn: Map<string, string> },
): { claims: Claim[]; doubted: Claim[] } {
  const [found, doubted] = [[...checker.found.values()], [...checker.doubted.values()]];
  const lists = new Set(questions.flatMap(({ id, many }) => (many ? id : [])));
  const getSlot = ({ question, name }: Claim): string =>
    JSON.stringify([question, lists.has(question ?? '') && foldName(name ?? '')]);
  const listStanding = (before: Claim[], replacements: Claim[]): Claim[] => {
    const replaced = new Set(replacements.map(getSlot));
    return before.filter((claim) => !replaced.has(getSlot(claim)) && !withdrawn.has(claim.question ?? ''));
  };
  return {
    claims: [...listStanding(earlier?.claims ?? [], found), ...found],
    doubted: [...listStanding(earlier?.doubted ?? [], [...found, ...doubted]), ...doubted],
  };
}

/** A doubt that made the author take its claim back is the reason for the gap. */
function toRefusal({ item, question, statement, doubt }: Claim): Refusal {
  return { kind: 'claim', item, question, statement, reason: doubt?.reason ?? '' };
}

function listClaim(claim: Claim): Json {
  return {
    id: claim.id,
    question: claim.question,
    passage: claim.passage.id,
    ...readAssertion(claim as unknown as JsonObject),
  } as unknown as Json;
}
