import type { Assertion, Claim } from '../boundary/claim.ts';
import type { FindingsContract, Question } from '../boundary/contract.ts';
import type { Json, JsonObject } from '../boundary/json.ts';
import type { Refusal } from '../boundary/outcome.ts';
import { foldName } from '../boundary/scope.ts';
import { checkAssertion } from '../claims/check-assertion.ts';
import { checkSentence, redactQuotedFigures } from '../claims/check-sentence.ts';
import { findForbiddingConstraint } from '../claims/constraints.ts';
import { measureWordOverlap } from '../claims/wording.ts';
import type { LocatedPassage } from '../retrieval/source-library.ts';
import { arraySchema, objectSchema, STRING_SCHEMA } from '../schema/builders.ts';
import { listChildClaimIds } from './child-results.ts';
import type { CheckResult, ContractKind, ReturnContext } from './contract-kind.ts';
import { buildFindingsGrammar } from './grammar/findings.ts';
import { listPossibleOwners, makeClaim } from './make-claim.ts';
import { findConstraintViolation, mergeEarlierRefusals, Refusals } from './refusals.ts';
import { DROPPED_SENTENCE } from './sentences.ts';
import { parseUnresolved, redactUnresolved } from './unresolved.ts';

export interface FindingsReturn {
  claims: (Assertion & { question: string; passage: string })[];
  unresolved: string[];
  summary: string;
}

const INSTRUCTIONS = `Answer each question from the passages. Give a claim that cites the passage which states the answer, and copy \
its figures exactly: code checks them against that passage. Where no passage answers a question within the rules, put it \
in unresolved with the reason. That is a good answer, and a guess is not.`;

/** A worker's contract: for each question, a claim that cites a passage, or the reason why there is none. */
export const findings: ContractKind<FindingsContract> = {
  instructions: () => INSTRUCTIONS,
  schema: buildSchema,
  check: checkFindings,
  grammar: ({ questions }, request) => buildFindingsGrammar(questions, request),
  summarize: (value) => (value as unknown as FindingsReturn).summary,
};

function buildSchema({ questions }: FindingsContract): JsonObject {
  const claim = objectSchema({
    question: { type: 'string', enum: questions.map(({ id }) => id) },
    passage: { type: 'string', description: 'Id of the passage that states it.' },
    statement: { type: 'string', description: 'The answer, as one sentence that can stand alone.' },
    value: { type: ['number', 'string', 'null'], description: 'The figure as printed, or a short answer in words.' },
    unit: { type: ['string', 'null'], description: 'With the scale that the passage states, as in "USD millions".' },
    asOf: { type: ['string', 'null'], description: 'When it holds or its period ends: YYYY-MM-DD, YYYY-MM or YYYY.' },
  });
  return objectSchema({
    claims: arraySchema(claim, 'One for each question that the passages answer.'),
    unresolved: arraySchema(STRING_SCHEMA, '"QUESTION_ID: reason" for each question that they do not.'),
    summary: { type: 'string', description: 'One or two sentences.' },
  });
}

/** The segmenter is created on first use, because creating it loads its rules. */
let segmenter: Intl.Segmenter | undefined;

/** Checks each of a worker's claims against the passage that it cites, and that no question was skipped. */
async function checkFindings(returned: ReturnContext, { questions }: FindingsContract): Promise<CheckResult> {
  const value = returned.value as unknown as FindingsReturn;
  const { scope } = returned.task.brief;
  const item = scope[0] ?? '';
  const shown = await returned.library.loadShown(returned.shown);
  const { accepted, refusals } = await checkClaims(returned, { item, questions, shown });

  const gaps = parseUnresolved(redactUnresolved(returned, value.unresolved, accepted), item, questions);
  const isOpen = (id: string | null): boolean => !accepted.some(({ question }) => question === id);
  const findStatedReason = (id: string | null): string | undefined => gaps.byQuestion.get(id ?? '') ?? gaps.general[0];
  // A repair often resends only the faulty claims, so earlier valid claims are kept unless it replaces or withdraws
  // them.
  const standing = returned.earlier?.claims.filter(
    ({ question }) => isOpen(question) && !gaps.byQuestion.has(question ?? ''),
  );
  const claims = [...(standing ?? []), ...accepted];
  const refused = mergeEarlierRefusals(returned, refusals.all);

  const open = questions.filter(({ id }) => !claims.some(({ question }) => question === id));
  const missed = open.filter(
    ({ id }) => findStatedReason(id) === undefined && !refusals.all.some(({ question }) => question === id),
  );
  const unresolved = [
    ...open.map(
      ({ id, ask }) =>
        `${item}: ${id}: ${explainUnresolved(returned, { id, ask, said: findStatedReason(id), refused, shown })}`,
    ),
    ...[...gaps.byQuestion].flatMap(([id, said]) =>
      open.some((one) => one.id === id) ? [] : [`${item}: ${id}: ${said}`],
    ),
    ...gaps.general.slice(open.some(({ id }) => !gaps.byQuestion.has(id)) ? 1 : 0).map((said) => `${item}: ${said}`),
  ];
  const listed = claims.map(({ id, question, passage, statement, value, unit, asOf }) => {
    return { id, question, passage: passage.id, statement, value, unit, asOf };
  });
  const faults = missed.map(
    ({ id }) => `Question "${id}" has neither a claim nor an entry "${id}: REASON" in unresolved.`,
  );
  return {
    checks: [...refusals.toChecks(returned), { name: 'questions', faults }],
    checked: {
      value: { claims: listed, unresolved, summary: dropUnsupportedSentences(value.summary, claims, item) } as Json,
      answered: claims.length > 0 ? scope : [],
      unresolved,
      claims,
      kept: [...claims.map(({ id }) => id), ...listChildClaimIds(returned)],
      refused,
    },
  };
}

async function checkClaims(
  returned: ReturnContext,
  { item, questions, shown }: { item: string; questions: Question[]; shown: LocatedPassage[] },
): Promise<{ accepted: Claim[]; refusals: Refusals }> {
  const accepted = new Map<string, Claim>();
  const refusals = new Refusals();
  for (const [i, made] of (returned.value as unknown as FindingsReturn).claims.entries()) {
    const { question, statement } = made;
    const refuse = (check: 'claims' | 'constraints', reason: string): void =>
      refusals.add(check, `claims[${i}] (${question})`, { item, question, statement, reason });

    const located = shown.find(({ passage }) => passage.id === made.passage.trim());
    if (!located) {
      refuse('claims', `It cites "${made.passage}", which is not the id of a passage that was shown.`);
      continue;
    }
    const assertion = {
      statement,
      value: made.value === '' ? null : made.value,
      unit: made.unit || null,
      asOf: made.asOf || null,
    };
    const claim = makeClaim({ item, question, ...assertion }, located);
    // A rule comes first: no wording can mend a claim whose source or date is ruled out.
    const rule = await findConstraintViolation(returned, claim);
    const found = checkAssertion(assertion, {
      ...located,
      item,
      items: listPossibleOwners(returned, item, located.source),
      question: questions.find(({ id }) => id === question)?.ask,
    });
    if (rule) refuse('constraints', rule);
    else if (!found.supported) refuse('claims', found.reason);
    else accepted.set(claim.id, claim);
  }
  return { accepted: [...accepted.values()], refusals };
}

/** Explains why a question is unresolved, from the agent's own reason and any refusal or constraint that applies. */
function explainUnresolved(
  { task }: ReturnContext,
  open: { id: string; ask: string; said?: string; refused: Refusal[]; shown: LocatedPassage[] },
): string {
  const refusal = open.refused.findLast(({ question }) => question === open.id);
  if (refusal)
    return [open.said?.replace(/\.?$/, '.'), `A claim was refused: ${redactQuotedFigures(refusal.reason)}`]
      .filter(Boolean)
      .join(' ');

  const said = open.said ?? 'it was not answered';
  for (const { source } of open.shown.filter(({ passage }) => measureWordOverlap(open.ask, passage.text) > 0)) {
    const rule = findForbiddingConstraint(source, task.brief.constraints, open.id);
    if (rule && !foldName(said).includes(foldName(rule.text)))
      return `${said} (${source.name} may not be used: "${rule.text}")`;
  }
  return said;
}

/** Drops each sentence of a summary whose figures the worker's claims do not support. A repair would cost too much. */
function dropUnsupportedSentences(summary: string, claims: Claim[], item: string): string {
  const context = { cited: claims, names: [item], given: [] };
  segmenter ??= new Intl.Segmenter('en', { granularity: 'sentence' });
  const sentences = [...segmenter.segment(summary)].map(({ segment }) => segment.trim());
  return sentences.map((text) => (checkSentence(text, context) === undefined ? text : DROPPED_SENTENCE)).join(' ');
}
