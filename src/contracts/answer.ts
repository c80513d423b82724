import type { Claim, Sentence } from '../boundary/claim.ts';
import { QUESTION_TYPES } from '../boundary/contract.ts';
import type { Json } from '../boundary/json.ts';
import type { CheckedReturn } from '../boundary/outcome.ts';
import type { FollowedRun } from '../cells/followed-run.ts';
import { getAnswer } from '../claims/answer.ts';
import { redactQuotedFigures } from '../claims/check-sentence.ts';
import { hexDigest } from '../journal/refs.ts';
import { arraySchema, objectSchema } from '../schema/builders.ts';
import type { ClaimChecker } from './claim-checker.ts';
import type { CheckResult, ContractKind, ReturnContext } from './contract-kind.ts';
import { POINTING_INSTRUCTIONS } from './findings.ts';
import { buildClaimSchema, normalizeFindings } from './findings-schema.ts';
import { buildAnswerGrammar } from './grammar/answer.ts';
import { checkNewClaims, type NewClaim } from './new-claims.ts';
import type { ProseReturn } from './prose.ts';
import { mergeEarlierRefusals } from './refusals.ts';
import { CITING_INSTRUCTIONS, SENTENCE_SCHEMA, SentenceChecker } from './sentences.ts';

interface AnswerReturn extends ProseReturn {
  claims: NewClaim[];
}

/** A checked return gives the id of each new claim that passed. */
interface CheckedAnswer extends ProseReturn {
  claims: { key: string; id: string }[];
}

const KEY = /\bn\d+\b/g;
/** A key counts only in a placeholder or in brackets. Elsewhere it is a word of the sentence. */
const BRACKETED = /\{[^{}]*\}|\[[^[\]]*\]|\((?:n\d+[,; ]*)+\)/g;

const INSTRUCTIONS = `Answer the user's question about an earlier run, briefly and with the answer first. The table has that run's \
checked answers with the user's corrections, and it overrides the passages. Cite it wherever it has what you need, and draw no \
conclusion about a cell that is not settled. ${CITING_INSTRUCTIONS}

For each fact that the table lacks, make a claim that points to its evidence in the passages. Give the claims the keys n1, n2 \
and so on, and use a key as you would an id: in cites, and as {n1}. ${POINTING_INSTRUCTIONS}

If neither the table nor the sources have the answer, say so, and put what is lacking in unresolved. That is a good answer, and a \
guess is not.`;

const SCHEMA = objectSchema({
  claims: arraySchema(
    buildClaimSchema({
      key: { type: 'string', pattern: '^n[0-9]+$', description: 'n1, n2 and so on.' },
      item: { type: 'string', description: 'The item of the run that it is about.' },
      question: { type: 'string', description: "The short question that it answers, or the id of the run's own." },
      type: { type: 'string', enum: QUESTION_TYPES.filter((type) => type !== 'choice') },
    }),
    'The facts that the table lacks. There may be none.',
  ),
  paragraphs: { ...arraySchema(arraySchema(SENTENCE_SCHEMA, 'One paragraph.'), 'The answer.'), minItems: 1 },
  unresolved: arraySchema({ type: 'string' }, 'What you could not establish.'),
});

/** The contract of a follow-up question: new claims, checked as a worker's, and prose, checked as the root's. */
export const answer: ContractKind = {
  instructions: () => INSTRUCTIONS,
  schema: () => SCHEMA,
  normalize: normalizeFindings,
  check: checkAnswer,
  grammar: (_contract, request) => buildAnswerGrammar(request),
};

async function checkAnswer(returned: ReturnContext): Promise<CheckResult> {
  const value = returned.value as unknown as AnswerReturn;
  const followed = returned.followed as FollowedRun;
  if (value.paragraphs.flat().every(({ text }) => text.trim() === ''))
    return { checks: [{ name: 'reply', faults: ['paragraphs: the answer is empty.'] }] };

  const { checker, found } = await checkNewClaims(value.claims, returned, followed);
  for (const [key, claim] of listEarlierClaims(returned))
    if (!value.claims.some((made) => made.key === key)) found.set(key, claim);
  const own = [...found.values()];

  // A key that has no claim gets an id all the same, so that its sentence is checked like any other.
  const keys = new Map<string, string>();
  const toId = (key: string): string => {
    const id = found.get(key)?.id ?? `c${hexDigest(key, 10)}`;
    keys.set(id, key);
    return id;
  };
  const toKeys = (fault: string): string => fault.replace(/\bc[0-9a-f]{10}\b/g, (id) => keys.get(id) ?? id);
  const resolveKeys = ({ cites, text }: Sentence): Sentence => ({
    cites: cites.map((cite) => cite.replace(KEY, toId)),
    text: text.replace(BRACKETED, (inner) => inner.replace(KEY, toId)),
  });

  const claims = new Map([...own.map((claim) => [claim.id, claim] as const), ...followed.table.claims]);
  const withheld = new Set(value.claims.filter(({ key }) => !found.has(key)).map(({ key }) => toId(key)));
  const sentences = new SentenceChecker(returned, { ...followed, table: { ...followed.table, claims }, withheld });
  const paragraphs: Sentence[][] = [];
  for (const [i, paragraph] of value.paragraphs.entries())
    paragraphs.push(await sentences.check(paragraph.map(resolveKeys), `paragraphs[${i}]`, { isReviewed: true }));
  const listed = [...found].map(([key, { id }]) => ({ key, id }));
  const prose = sentences.toResult({
    claims: listed,
    paragraphs: paragraphs.filter(({ length }) => length > 0),
    unresolved: value.unresolved,
  });

  const written = prose.checked as CheckedReturn;
  const faults = [...checker.refusals.toChecks(returned), ...prose.checks];
  const unresolved = [...written.unresolved, ...describeWithheld(checker)];
  return {
    checks: [...new Set(faults.map(({ name }) => name))].map((name) => ({
      name,
      faults: faults.flatMap((check) => (check.name === name ? check.faults.map(toKeys) : [])),
    })),
    checked: {
      ...written,
      value: { ...(written.value as object), unresolved } as Json,
      unresolved,
      claims: [
        ...own.filter(({ id }) => !followed.table.claims.has(id)),
        ...copyCited([...written.kept, ...own.map(({ id }) => id)], followed),
      ],
      ...(checker.doubted.size > 0 && { doubted: [...checker.doubted.values()] }),
      refused: mergeEarlierRefusals(returned, [...checker.refusals.all, ...written.refused]),
    },
    toReview: [...checker.toReview, ...(prose.toReview ?? [])],
    warnings: [...checker.refusals.warnings, ...(prose.warnings ?? [])],
  };
}

/** A repair often resends only the faulty claims, so an earlier one stands unless its key is used again. */
function listEarlierClaims({ earlier }: ReturnContext): [key: string, Claim][] {
  const listed = (earlier?.value as unknown as CheckedAnswer | undefined)?.claims ?? [];
  return listed.flatMap(
    ({ key, id }) => earlier?.claims.filter((one) => one.id === id).map((one): [string, Claim] => [key, one]) ?? [],
  );
}

/** The result has its own copy of each claim that it cites, and of their inputs, so that it outlives the run. */
function copyCited(ids: string[], { runId, table }: FollowedRun): Claim[] {
  const cited = new Set(ids);
  const copies: Claim[] = [];
  // The set grows while it is read.
  for (const id of cited) {
    const claim = table.claims.get(id);
    if (claim) copies.push({ ...claim, fromRun: runId });
    for (const input of claim?.derivation?.inputs ?? []) if (input.claim) cited.add(input.claim);
  }
  return copies;
}

/** No cell shows a new claim that is in doubt, so its entry in `unresolved` gives its answer. */
function describeWithheld({ doubted, refusals }: ClaimChecker): string[] {
  const describe = ({ item, question }: Pick<Claim, 'item' | 'question'>, text: string): string =>
    [item, question, text].filter(Boolean).join(': ').replace('?: ', '? ');
  return [
    ...[...doubted.values()].map((claim) =>
      describe(claim, `${getAnswer(claim).display} needs review (claim ${claim.id}): ${claim.doubt?.reason}`),
    ),
    ...refusals.all.map((refusal) => describe(refusal, `A claim was refused: ${redactQuotedFigures(refusal.reason)}`)),
  ];
}
