import type { Claim, Sentence } from '../boundary/claim.ts';
import { inferAnsweredItems } from '../boundary/coverage.ts';
import type { Json } from '../boundary/json.ts';
import type { CheckedReturn, Refusal } from '../boundary/outcome.ts';
import { checkSentence } from '../claims/check-sentence.ts';
import { flattenResults, indexClaims } from '../journal/results.ts';
import { arraySchema, objectSchema, STRING_SCHEMA } from '../schema/builders.ts';
import { getExpectedCoverage } from './child-results.ts';
import type { CheckResult, ReturnContext } from './contract-kind.ts';
import { findConstraintViolation, mergeEarlierRefusals, Refusals } from './refusals.ts';
import { redactUnresolved } from './unresolved.ts';

// Agents above the workers choose claims by id, and cannot rewrite them.

const INLINE_CITATION = / ?[[(] ?c[0-9a-f]{10}(?:[,;] ?c[0-9a-f]{10})* ?[\])]/g;

/** The marker that replaces a dropped sentence. */
export const DROPPED_SENTENCE = '[A sentence was dropped here: its figures are not in the claims that it cites.]';

export const CITING_INSTRUCTIONS = `Each sentence lists the ids of the claims that it rests on. Code checks every number in it: a number must be in \
a claim that the sentence cites, or be their sum, difference, ratio or growth.`;

export const SENTENCE_SCHEMA = objectSchema({
  cites: arraySchema(STRING_SCHEMA, 'Ids of the claims that this sentence rests on.'),
  text: { type: 'string', description: 'One sentence.' },
});

export const UNRESOLVED_SCHEMA = arraySchema(
  STRING_SCHEMA,
  'What you could not establish, beyond what your children already list.',
);

/** Checks one parent's sentences and the ids that it chose. */
export class SentenceChecker {
  readonly kept = new Set<string>();
  readonly #returned: ReturnContext;
  readonly #claims: Map<string, Claim>;
  readonly #names: string[];
  readonly #given: string[];
  readonly #refusals = new Refusals();
  readonly #dropped: Refusal[] = [];
  readonly #faults: string[] = [];

  constructor(returned: ReturnContext) {
    const { brief } = returned.task;
    const trees = [...returned.previous, ...returned.below];
    const results = flattenResults(trees);
    this.#returned = returned;
    this.#claims = indexClaims(trees);
    this.#names = [...new Set([brief.scope, ...results.map(({ scope }) => scope)].flat())];
    // A child's return without claims gives the parent nothing to cite, so its figures may be repeated uncited.
    const uncited = results.filter(
      ({ contract, kept, value }) => value && kept.length === 0 && ['custom', 'plain'].includes(contract),
    );
    const rules = brief.constraints.map(({ text }) => text);
    this.#given = [
      brief.task,
      ...rules,
      ...uncited.map(({ value }) => (typeof value === 'string' ? value : JSON.stringify(value))),
    ];
  }

  async keep(id: string, at: string): Promise<Claim | undefined> {
    const claim = this.#claims.get(id);
    if (claim && this.kept.has(id)) return claim;
    const reason = claim
      ? await findConstraintViolation(this.#returned, claim)
      : `"${id}" is not the id of a claim that was made below you.`;
    if (reason === undefined) {
      this.kept.add(id);
      return claim;
    }
    const { item = null, question = null, statement = id } = claim ?? {};
    this.#refusals.add(claim ? 'constraints' : 'claims', at, { item, question, statement, reason });
    return undefined;
  }

  /** Returns the sentences, with a marker in place of each one that its cited claims do not support. */
  async check(sentences: Sentence[], at: string): Promise<Sentence[]> {
    const standing: Sentence[] = [];
    for (const [i, sentence] of sentences.entries()) {
      const inline = (sentence.text.match(INLINE_CITATION) ?? []).join().match(/c[0-9a-f]{10}/g) ?? [];
      const text = sentence.text.replace(INLINE_CITATION, '').trim();
      if (text === '') continue;
      const cited: Claim[] = [];
      for (const id of new Set([...sentence.cites.map((cite) => cite.trim()), ...inline])) {
        const claim = await this.keep(id, `${at}[${i}].cites`);
        if (claim) cited.push(claim);
      }
      const names = this.#names.filter((name) => text.includes(name));
      const reason = checkSentence(text, { cited, names, given: this.#given });
      if (reason !== undefined) {
        this.#faults.push(`${at}[${i}]: ${reason}`);
        this.#dropped.push({ kind: 'sentence', item: null, question: null, statement: text, reason });
      }
      standing.push(
        reason === undefined ? { cites: cited.map(({ id }) => id), text } : { cites: [], text: DROPPED_SENTENCE },
      );
    }
    return standing;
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
    return { checks: [...this.#refusals.toChecks(this.#returned), { name: 'prose', faults: this.#faults }], checked };
  }
}
