import type { Source } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import type { Passage } from '../boundary/passage.ts';
import type { Subjects } from '../retrieval/subjects.ts';
import type { ItemNames } from '../text/item-names.ts';
import type { Span } from '../text/spans.ts';

/** A passage of a source, or some parts of it. */
export interface Place {
  source: Source;
  passage: Passage;
  /** The cell, or each part of the quotation. Without them, the place is the whole passage. */
  spans?: Span[];
}

/** Everything that a claim is checked against. */
export interface ClaimContext {
  /** What the claim cites: one passage, or each passage of a source. It is empty if the cited id is unknown. */
  cited: Place[];
  /** The sources that its author was shown. A pointer that names the wrong passage is looked for in these. */
  sources?: Source[];
  question?: Omit<Question, 'id'>;
  item?: string;
  /** Says whose a source's figures may be, unless the source was given to this item alone. */
  findOwners?(source: Source): Owners | undefined;
}

export interface Owners extends Pick<Subjects, 'about' | 'evidence'> {
  /** Every item of the job. */
  names: ItemNames;
}

export function listPlaces(source: Source): Place[] {
  return source.passages.map((passage) => ({ source, passage }));
}
