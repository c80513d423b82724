import type { Claim, Sentence } from '../boundary/claim.ts';
import { inferAnsweredItems } from '../boundary/coverage.ts';
import type { Json } from '../boundary/json.ts';
import type { CheckedReturn, Refusal } from '../boundary/outcome.ts';
import type { Table } from '../cells/cell.ts';
import { formatTable } from '../cells/format-table.ts';
import { buildTable } from '../cells/table.ts';
import { getAnswer } from '../claims/answer.ts';
import { listPlaceholderIds } from '../claims/prose/placeholders.ts';
import { writeSentence } from '../claims/prose/write-sentence.ts';
import { formatOpinion, type ReviewCase } from '../claims/review.ts';
import { hexDigest } from '../journal/refs.ts';
import { flattenResults, type ResultTree } from '../journal/results.ts';
import { arraySchema, objectSchema, STRING_SCHEMA } from '../schema/builders.ts';
import { getExpectedCoverage } from './child-results.ts';
import type { CheckResult, ReturnContext } from './contract-kind.ts';
import { findViolation, mergeEarlierRefusals, Refusals } from './refusals.ts';
import { redactUnresolved } from './unresolved.ts';

// Agents above the workers choose claims by id, and cannot rewrite them.

/** Ids in brackets cite, unless the brackets are part of a placeholder's formula. */
const INLINE_CITATION = / ?[[(] ?c[0-9a-f]{10}(?:[,;] ?c[0-9a-f]{10})* ?[\])](?![^{}]*\})/g;
const MAX_ROWS_REVIEWED = 600;

/** The marker that replaces a dropped sentence. */
const DROPPED_SENTENCE = '[A sentence was dropped here: its figures are not in the claims that it cites.]';

const UNSUPPORTED_SENTENCE = '[A sentence was dropped here: the reviewer found that its claims do not support it.]';

const WITHHELD_SENTENCE = '[A sentence was dropped here: a claim that it cites was refused, or needs review.]';

export function isDropped({ text }: Sentence): boolean {
  return [DROPPED_SENTENCE, UNSUPPORTED_SENTENCE, WITHHELD_SENTENCE].includes(text);
}

export const CITING_INSTRUCTIONS = `Each sentence lists the ids of the claims that it rests on. Do not write figures out: write {CLAIM_ID}, and code \
puts in that answer with its currency, scale and unit. To calculate, write a formula over ids, such as {ID1 - ID2}, or \
{(ID1 - ID2) / ID2 * 100 %} for a percentage. A number that you do write must be in a claim that the sentence cites, or be \
their sum, difference, ratio or growth.`;

export const SENTENCE_SCHEMA = objectSchema({
  cites: arraySchema(STRING_SCHEMA, 'Ids of the claims that this sentence rests on.'),
  text: { type: 'string', description: 'One sentence.' },
});

export const UNRESOLVED_SCHEMA = arraySchema(
  STRING_SCHEMA,
  'What you could not establish, beyond what your children already list.',
);

/** What sentences may cite, where that is not the results below their author. */
interface Citable {
  trees: ResultTree[];
  table: Table;
  /** The ids of claims that did not pass. Their own faults are reported, so a sentence that cites one is only dropped. */
  withheld?: Set<string>;
}

/** Checks one parent's sentences and the ids that it chose. */
export class SentenceChecker {
  readonly kept = new Set<string>();
  readonly #returned: ReturnContext;
  readonly #table: Table;
  #tableText: string | undefined;
  readonly #claims: Map<string, Claim>;
  readonly #withheld: Set<string> | undefined;
  readonly #names: string[];
  readonly #given: string[];
  readonly #refusals = new Refusals();
  readonly #dropped: Refusal[] = [];
  readonly #faults: string[] = [];
  readonly #toReview: ReviewCase[] = [];

  constructor(returned: ReturnContext, citable?: Citable) {
    const { brief } = returned.task;
    const trees = citable?.trees ?? [...returned.previous, ...returned.below];
    const results = flattenResults(trees);
    this.#returned = returned;
    this.#table = citable?.table ?? buildTable(trees, returned.questions);
    this.#withheld = citable?.withheld;
    this.#claims = this.#table.claims;
    this.#names = [...new Set([brief.scope, ...results.map(({ scope }) => scope)].flat())];
    // A child's return without claims gives the parent nothing to cite, so its figures may be repeated uncited.
    const uncited = results.filter(
      ({ contract, kept, value }) => value && kept.length === 0 && ['custom', 'plain'].includes(contract),
    );
    const rules = brief.constraints.map(({ text }) => text);
    this.#given = [
      brief.task,
      ...rules,
      ...returned.questions.flatMap(({ ask, type, label = [] }) => [type ? ask : [], label].flat()),
      ...uncited.map(({ value }) => (typeof value === 'string' ? value : JSON.stringify(value))),
    ];
  }

  async keep(id: string, at: string): Promise<Claim | undefined> {
    const claim = this.#claims.get(id);
    if (claim && this.kept.has(id)) return claim;
    const { item = null, question = null, statement = id } = claim ?? {};
    const subject = { item, question, statement };
    // A formula column rests only on claims that their own boundaries have checked.
    const isCalculated = this.#returned.questions.some((one) => one.formula && one.id === question);
    // The user's own decision stands above the rules.
    const violation =
      claim && !isCalculated && !claim.decision ? await findViolation(this.#returned, claim) : undefined;
    if (!claim) this.#refusals.refuse(at, subject, `"${id}" is not the id of a claim that was made below you.`);
    else if (violation) this.#refusals.keepOut(at, subject, violation);
    else this.kept.add(id);
    return violation ? undefined : claim;
  }

  /** Returns the sentences with their figures filled in, and a marker in place of each that its claims do not support. */
  async check(sentences: Sentence[], at: string, { isReviewed = false } = {}): Promise<Sentence[]> {
    const isTyped = this.#returned.questions.some(({ type, formula }) => type || formula);
    const standing: Sentence[] = [];
    for (const [i, sentence] of sentences.entries()) {
      const inline = (sentence.text.match(INLINE_CITATION) ?? []).join().match(/c[0-9a-f]{10}/g) ?? [];
      const text = sentence.text.replace(INLINE_CITATION, '').trim();
      if (text === '') continue;
      const ids = [...sentence.cites.map((cite) => cite.trim()), ...inline, ...listPlaceholderIds(text)];
      if (ids.some((id) => this.#withheld?.has(id))) {
        standing.push({ cites: [], text: WITHHELD_SENTENCE });
        continue;
      }
      const cited: Claim[] = [];
      for (const id of new Set(ids)) {
        const claim = await this.keep(id, `${at}[${i}].cites`);
        if (claim) cited.push(claim);
      }
      const names = this.#names.filter((name) => text.includes(name));
      const written = writeSentence(text, { cited, names, itemCount: this.#names.length, given: this.#given, isTyped });
      const objection = isReviewed && !('fault' in written) ? this.#review(written, cited) : undefined;
      const reason = 'fault' in written ? written.fault : objection;
      if (reason === undefined) {
        standing.push(written as Sentence);
        continue;
      }
      if (!objection || !this.#wasSentBackByReviewer()) this.#faults.push(`${at}[${i}]: ${reason}`);
      this.#dropped.push({
        kind: 'sentence',
        item: null,
        question: null,
        statement: text,
        reason,
        ...(objection && { byReviewer: true }),
      });
      standing.push({ cites: [], text: objection ? UNSUPPORTED_SENTENCE : DROPPED_SENTENCE });
    }
    return standing;
  }

  /** Returns the reviewer's objection to a sentence, if it has one. A sentence that it has not read is listed for it. */
  #review({ text, cites }: Sentence, cited: Claim[]): string | undefined {
    const { opinions } = this.#returned;
    const id = hexDigest(JSON.stringify([text, cites]), 12);
    const opinion = opinions?.[id];
    if (opinions && opinion === undefined)
      this.#toReview.push({ id, about: { statement: text }, evidence: this.#listEvidence(cited) });
    return opinion && opinion.judgement !== 'supported' ? formatOpinion(opinion) : undefined;
  }

  /** "The largest" or "all of them" cannot be judged from the cited claims alone, so the reviewer sees the table too. */
  #listEvidence(cited: Claim[]): ReviewCase['evidence'] {
    const describe = (claim: Claim): string =>
      `${[claim.item, claim.question].filter(Boolean).join(', ')}: ${claim.statement} Answer: ${getAnswer(claim).display}`;
    this.#tableText ??= formatTable(this.#table, this.#returned.questions, MAX_ROWS_REVIEWED);
    const table = { source: 'the table of all answers', text: this.#tableText };
    return [...cited.map((claim) => ({ source: 'a checked claim', text: describe(claim) })), table];
  }

  #wasSentBackByReviewer(): boolean {
    return this.#returned.earlier?.refused.some(({ byReviewer }) => byReviewer) ?? false;
  }

  toResult(value: { unresolved: string[] } & Record<string, unknown>): CheckResult {
    const unresolved = redactUnresolved(this.#returned, value.unresolved, [...this.#claims.values()]);
    const checked: CheckedReturn = {
      value: { ...value, unresolved } as unknown as Json,
      answered: inferAnsweredItems(getExpectedCoverage(this.#returned)),
      unresolved: unresolved.filter((entry) => entry.trim() !== ''),
      claims: [],
      kept: [...this.kept],
      refused: mergeEarlierRefusals(this.#returned, [...this.#refusals.all, ...this.#dropped]),
    };
    const checks = [...this.#refusals.toChecks(this.#returned), { name: 'prose', faults: this.#faults }];
    return { checks, checked, toReview: this.#toReview, warnings: this.#refusals.warnings };
  }
}
