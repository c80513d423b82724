import { FootnoteReferenceRun, Paragraph, type ParagraphChild, TextRun } from 'docx';
import type { Claim, Sentence } from '../../boundary/claim.ts';
import { listEvidenceRows } from '../evidence-rows.ts';
import { createRun, renderEvidence } from './text.ts';

/** Collects the document's footnotes. A sentence has one, which gives all that it rests on. */
export class Footnotes {
  readonly byNumber: Record<number, { children: Paragraph[] }> = {};
  readonly #claims: Map<string, Claim>;
  #count = 0;

  constructor(claims: Claim[]) {
    this.#claims = new Map(claims.map((claim) => [claim.id, claim]));
  }

  /** Adds the note for a sentence, and returns its mark. A sentence that cites nothing has none. */
  cite({ cites, figures = [] }: Omit<Sentence, 'text'>): ParagraphChild[] {
    const calculations = figures.flatMap(({ derivation }) => (derivation ? createRun(`${derivation.text}. `) : []));
    const claims = this.#listWithInputs(cites);
    const evidence = [...new Set(claims.map(({ item }) => item))].flatMap((item) => [
      ...(item ? [createRun(`${item}: `, { bold: true })] : []),
      ...renderEvidence(claims.filter((claim) => claim.item === item).flatMap(listEvidenceRows)),
    ]);
    if (calculations.length + evidence.length === 0) return [];
    const children = [new TextRun(' '), ...calculations, ...evidence];
    this.byNumber[++this.#count] = { children: [new Paragraph({ style: 'FootnoteText', children })] };
    return [new FootnoteReferenceRun(this.#count)];
  }

  /** Lists claims, each followed by those that it was calculated from. */
  #listWithInputs(ids: string[], listed = new Set<Claim>()): Claim[] {
    for (const claim of ids.flatMap((id) => this.#claims.get(id) ?? [])) {
      if (listed.has(claim)) continue;
      listed.add(claim);
      this.#listWithInputs(claim.derivation?.inputs.flatMap((input) => input.claim ?? []) ?? [], listed);
    }
    return [...listed];
  }
}
