import type { Assertion, Claim, Doubt, Source } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import { type JsonObject, type Ref, toCanonicalJson } from '../boundary/json.ts';
import { locateOffset } from '../boundary/passage.ts';
import { isPointed } from '../claims/assertion.ts';
import { type ClaimReading, checkClaim } from '../claims/check-claim.ts';
import type { Violation } from '../claims/constraints.ts';
import type { Place } from '../claims/context.ts';
import { describeClaim, listEvidence, type ReviewCase, settleDoubts } from '../claims/review.ts';
import type { Fault } from '../claims/verdict.ts';
import { hexDigest } from '../journal/refs.ts';
import type { LocatedPassage } from '../retrieval/source-library.ts';
import type { ReturnContext } from './contract-kind.ts';
import { findViolation, Refusals } from './refusals.ts';

/** A claim as its author made it, and what it cites. */
export interface MadeClaim {
  /** Where it stands in the return, as a fault names it. */
  at: string;
  assertion: Assertion;
  item: string | null;
  question?: Question;
  cited: Place[];
  /** The sources in which its pointer may lie. Default: all that its author was shown. */
  sources?: Source[];
  /** Gives a further reason to refuse it, once code knows the places that it rests on. */
  findFault?(claim: Claim, places: Place[]): string | undefined;
  /** Under a custom contract, the object that was returned. */
  fields?: JsonObject;
}

const MAY_STAND = 'If the claim is right as it is, send it again unchanged.';

/** Gives each claim of one return its verdict: it is found, held in doubt, or refused. */
export class ClaimChecker {
  readonly found = new Map<string, Claim>();
  readonly doubted = new Map<string, Claim>();
  readonly refusals = new Refusals();
  readonly toReview: ReviewCase[] = [];
  readonly #returned: ReturnContext;
  readonly #refs: Map<Source, Ref<Source>>;

  constructor(returned: ReturnContext, shown: LocatedPassage[]) {
    this.#returned = returned;
    this.#refs = new Map(shown.map(({ source, ref }) => [source, ref]));
  }

  /** Returns the claim if it is found. */
  async check(made: MadeClaim): Promise<Claim | undefined> {
    const { at, assertion, item, question, cited } = made;
    const { library, opinions } = this.#returned;
    const context = {
      cited,
      sources: made.sources ?? [...this.#refs.keys()],
      question,
      item: item ?? undefined,
      findOwners: (source: Source) =>
        item === null || library.belongsOnlyTo(item, source)
          ? undefined
          : { names: library.items.names, ...library.items.findSubjects(source) },
    };
    const check = checkClaim(assertion, context);
    const reading = check.verdict === 'refused' ? undefined : check;
    const place = reading?.place ?? cited[0];
    const claim = place && this.#makeClaim(made, place, reading);

    // A constraint comes first: no wording can mend a claim whose source or date is ruled out.
    const violation = claim && (await this.#findViolation(claim, reading?.inputs ?? []));
    const subject = { item, question: question?.id ?? null, statement: assertion.statement };
    if (violation) this.refusals.keepOut(at, subject, violation);
    else if (!reading) this.refusals.refuse(at, subject, check.faults.map(({ reason }) => reason).join(' '));
    if (violation || !reading || !claim) return undefined;
    const fault = made.findFault?.(claim, reading.inputs ?? [reading.place]);
    if (fault) return void this.refusals.refuse(at, subject, fault);

    const opinion = opinions?.[claim.id];
    if (opinions && opinion === undefined && !this.toReview.some(({ id }) => id === claim.id)) {
      const evidence = listEvidence(reading.inputs ?? [reading.place]);
      this.toReview.push({ id: claim.id, about: describeClaim(assertion, reading, context), evidence });
    }
    const settled: Claim = { ...claim, ...(opinion && { reviewed: true }) };
    const doubt = settleDoubts(reading.faults, opinion);
    if (doubt) this.#hold(made, { ...settled, doubt }, reading.faults);
    else this.found.set(claim.id, settled);
    return doubt ? undefined : settled;
  }

  /** Keeps a doubted claim for the user, and asks its author about it once. */
  #hold({ at, assertion, question }: MadeClaim, claim: Claim & { doubt: Doubt }, faults: Fault[]): void {
    const { earlier } = this.#returned;
    const { rule, reason } = claim.doubt;
    this.doubted.set(claim.id, claim);
    if (rule !== 'reviewer' && !isPointed(assertion) && !question?.type) {
      // With no pointer and no type to go by, code has less to lose by asking again than the user has by a gap.
      if (faults.some(({ isQuiet }) => !isQuiet)) this.refusals.ask(at, reason);
    } else if (!earlier?.doubted?.some((one) => one.item === claim.item && one.question === claim.question)) {
      this.refusals.ask(at, `${reason} ${MAY_STAND}`);
    }
  }

  /** A calculation rests on the source of each of its inputs. */
  async #findViolation(claim: Claim, inputs: Place[]): Promise<Violation | undefined> {
    const others = [...new Set(inputs.map(({ source }) => source))].slice(1);
    for (const source of [claim.source, ...others.map((other) => this.#describeSource(other))]) {
      const violation = await findViolation(this.#returned, { ...claim, source });
      if (violation) return violation;
    }
    return undefined;
  }

  /** The id is a hash of what the claim asserts, and of nothing that a later checker might read otherwise. */
  #makeClaim(
    { assertion, item, question, fields }: MadeClaim,
    { source, passage }: Place,
    reading?: ClaimReading,
  ): Claim {
    const content = {
      item,
      question: question?.id ?? null,
      ...completeAssertion(assertion, reading),
      ...(fields && { fields }),
    };
    return {
      id: `c${hexDigest(toCanonicalJson([content, source.name, passage.id]), 10)}`,
      ...content,
      source: this.#describeSource(source),
      passage: { id: passage.id, text: passage.text },
      ...(reading && {
        location: locateOffset(passage, reading.found[0]?.start ?? 0),
        answer: reading.answer,
        found: reading.found,
        ...(reading.derivation && { derivation: reading.derivation }),
      }),
    };
  }

  #describeSource(source: Source): Claim['source'] {
    const { name, path, url, redirectedTo, date, tool, hash } = source;
    return { name, path, url, redirectedTo, date, tool, hash, ref: this.#refs.get(source) as Ref<Source> };
  }
}

/** A claim that points keeps only the keys that led to its place, and code fills in what its author left to it. */
function completeAssertion(assertion: Assertion, reading: ClaimReading | undefined): Assertion {
  if (!reading || !isPointed(assertion)) return assertion;
  const { quote: _quote, row: _row, column: _column, ...rest } = assertion;
  const { value, currency, sign, unit, asOf } = reading.answer;
  const figure = assertion.value === null && value !== null && { value, unit: currency ?? sign ?? unit };
  return { ...rest, ...reading.pointer, ...figure, asOf: assertion.asOf ?? asOf };
}
