import { z } from 'zod';
import type { Claim } from '../boundary/claim.ts';
import { isObject, type Json, toCanonicalJson } from '../boundary/json.ts';
import type { Part } from '../boundary/message.ts';
import type { Scope } from '../boundary/scope.ts';
import { checkClaim } from '../claims/check-claim.ts';
import { measureWordOverlap } from '../claims/wording.ts';
import { listPassages } from '../prompts/passages.ts';
import type { LocatedPassage, StoredSource } from '../retrieval/source-library.ts';

const Evidence = z.object({ hash: z.string(), passage: z.object({ id: z.string() }) });

export const RecordedClaim = z.object({
  id: z.string(),
  item: z.string().nullable(),
  question: z.string().nullable(),
  statement: z.string(),
  value: z.union([z.number(), z.string(), z.boolean()]).nullish(),
  unit: z.string().nullish(),
  asOf: z.string().nullish(),
  passage: z.object({ id: z.string(), text: z.string() }),
  source: z.object({ name: z.string(), hash: z.string() }),
  derivation: z.object({ inputs: z.array(z.object({ evidence: Evidence.optional() })) }).optional(),
});
type RecordedClaim = z.infer<typeof RecordedClaim>;

const CLAIM_ID = /\bc[0-9a-f]{10}\b/g;

/**
 * Brings the ids in recorded replies up to date. When a corrected reader changes a passage's text, the passage gets a
 * new id, and so does every claim that cites it. Only ids are replaced, and every check still applies to the reply.
 */
export class ReplayIds {
  readonly #recordedById: Map<string, RecordedClaim>;
  readonly #recordedByPassage = new Map<string, RecordedClaim[]>();
  /** The ids of the claims that this run has made, by their words. */
  readonly #madeByWords = new Map<string, Set<string>>();

  constructor(recorded: RecordedClaim[]) {
    this.#recordedById = new Map(recorded.map((claim) => [claim.id, claim]));
    for (const claim of recorded) {
      const citing = this.#recordedByPassage.get(claim.passage.id) ?? [];
      this.#recordedByPassage.set(claim.passage.id, [...citing, claim]);
    }
  }

  addClaims(claims: Claim[]): void {
    for (const claim of claims) {
      const words = serialiseWords(claim);
      this.#madeByWords.set(words, (this.#madeByWords.get(words) ?? new Set<string>()).add(claim.id));
    }
  }

  /** Updates one part of a reply, given the passages that its agent has been shown in this run. */
  updatePart(part: Part, shown: LocatedPassage[]): Part {
    const update = (text: string): string =>
      this.#updatePassageIds(text, shown).replace(CLAIM_ID, (id) => this.#findClaimId(id));
    return part.type === 'call' ? { ...part, input: update(part.input) } : { ...part, text: update(part.text) };
  }

  /** Finds, in these sources, the passages that the recorded claims about these items cite. */
  findCited(stored: StoredSource[], scope: Scope): LocatedPassage[] {
    const claims = [...this.#recordedById.values()].filter(({ item }) => item === null || scope.includes(item));
    const citations = claims.flatMap(({ passage, statement, source: { hash }, derivation }) => [
      { hash, passage, statement },
      ...(derivation?.inputs ?? []).flatMap(({ evidence }) => (evidence ? { ...evidence, statement } : [])),
    ]);
    return citations.flatMap(({ hash, passage: { id }, statement }) => {
      const all = listPassages(stored.filter(({ source }) => source.hash === hash));
      const current = this.#findPassageId(id, statement, all) ?? id;
      return all.find(({ passage }) => passage.id === current) ?? [];
    });
  }

  #findClaimId(id: string): string {
    const recorded = this.#recordedById.get(id);
    const made = [...((recorded && this.#madeByWords.get(serialiseWords(recorded))) ?? [])];
    return made.includes(id) ? id : (made.at(-1) ?? id);
  }

  /** Each citation is updated on its own, because a reader may have split its passage between two claims. */
  #updatePassageIds(text: string, shown: LocatedPassage[]): string {
    const [start, end] = [text.indexOf('{'), text.lastIndexOf('}') + 1];
    let isChanged = false;
    const updateCitation = (_key: string, value: Json): Json => {
      if (!isObject(value) || typeof value.passage !== 'string') return value;
      const passage = this.#findPassageId(value.passage.trim(), value.statement, shown);
      isChanged ||= passage !== undefined;
      return passage ? { ...value, passage } : value;
    };
    try {
      const updated: Json = JSON.parse(text.slice(start, end), updateCitation);
      return isChanged ? text.slice(0, start) + JSON.stringify(updated) + text.slice(end) : text;
    } catch (error) {
      // A reply that holds no JSON cites no passage.
      if (error instanceof SyntaxError) return text;
      throw error;
    }
  }

  /** Finds the shown passage that has taken the place of a recorded one. Returns undefined if the id should stay. */
  #findPassageId(id: string, statement: Json | undefined, shown: LocatedPassage[]): string | undefined {
    const citing = this.#recordedByPassage.get(id) ?? [];
    const [first] = citing;
    if (!first || shown.some(({ passage }) => passage.id === id)) return undefined;
    const measureSimilarity = (text: string): number =>
      measureWordOverlap(first.passage.text, text) + measureWordOverlap(text, first.passage.text);
    // The file must be the same, byte for byte: the recorded model never read a file that has changed since.
    const candidates = shown
      .filter(({ source }) => source.hash === first.source.hash)
      .map((located) => ({ ...located, similarity: measureSimilarity(located.passage.text) }))
      .filter(({ similarity }) => similarity > 0)
      .sort((a, b) => b.similarity - a.similarity);
    const claim = citing.find((one) => one.statement === statement);
    const supporting =
      claim &&
      candidates.find(
        (located) => checkClaim(claim, { cited: [located], item: claim.item ?? undefined }).verdict === 'found',
      );
    return (supporting ?? candidates[0])?.passage.id;
  }
}

function serialiseWords({ item, question, statement, value, unit, asOf, source }: RecordedClaim): string {
  return toCanonicalJson([item, question, statement, value ?? null, unit ?? null, asOf ?? null, source.name]);
}
