import type { JsonObject, Ref } from './json.ts';
import type { Location, Passage } from './passage.ts';

/** Where a source is read from. `path` is relative to the job's folder; with both, `url` is the file's origin. */
export interface SourceSpec {
  path?: string;
  url?: string;
  /** The final address, if `url` redirected. It is set only when the source is read. */
  redirectedTo?: string;
  /** YYYY-MM-DD. */
  date?: string;
  /** The citable tool whose result this is. Such a source has no path and no URL. */
  tool?: string;
}

/** A stored document. */
export interface Source extends SourceSpec {
  /** Its path, or else its URL, or the tool call that gave it. */
  name: string;
  /** SHA-256 of its bytes, in hex. */
  hash: string;
  title?: string;
  passages: Passage[];
  /** What could not be read of a source that was otherwise readable, such as its scanned pages. */
  warnings?: string[];
}

/** The passages of one source that an agent has been shown. */
export interface ShownPassages {
  source: Ref<Source>;
  passages: string[];
}

/** A place in a passage: some words of it, or a cell of its table by the labels as printed. */
export interface Pointer {
  quote?: string | null;
  row?: string | null;
  column?: string | null;
}

/** One named figure of a formula. */
export interface FormulaInput extends Pointer {
  name: string;
  passage?: string | null;
}

/** What an agent asserts, before any check. */
export interface Assertion extends Pointer {
  statement: string;
  /** A number is in whole units (130497000000), unless `unit` names a scale ("USD millions"). */
  value?: number | string | boolean | null;
  unit?: string | null;
  /** YYYY-MM-DD, YYYY-MM or YYYY. */
  asOf?: string | null;
  /** Which of several answers this is: a segment, a year, a party. */
  name?: string | null;
  formula?: string | null;
  inputs?: FormulaInput[] | null;
}

/** An answer as code read or calculated it. */
export interface Answer {
  /** A number is in whole units, or in percent. */
  value: number | string | boolean | null;
  unit: string | null;
  /** An ISO code, if one is known. */
  currency: string | null;
  /** The sign that the source prints, if it leaves the currency open: `$`. */
  sign?: string;
  asOf: string | null;
  display: string;
}

/** How code calculated a figure. */
export interface Derivation {
  formula: string;
  /** The formula with its figures and result: `(44.1 − 56.7) ÷ 56.7 = −22.2%`. */
  text: string;
  inputs: DerivationInput[];
}

/** A figure that went into a calculation, with its evidence. */
export interface DerivationInput {
  name: string;
  value: number;
  display: string;
  /** Where it stands in the derivation's text. */
  at: Offsets[];
  /** The id of the claim that it came from. An input that was read for this calculation has `evidence` instead. */
  claim?: string;
  evidence?: { source: string; hash: string; passage: Passage; location: Location; found: Offsets };
}

export interface Offsets {
  start: number;
  end: number;
}

/** Why a claim is held for the user to settle. */
export interface Doubt {
  /** The id of the rule that raised it, or `reviewer`. */
  rule: string;
  reason: string;
}

/** What the user decided about a cell. While the decision holds, `was` is what the cell showed without it. */
export interface CellDecision {
  action: 'confirmed' | 'corrected';
  display: string;
  at: string;
  note?: string;
  was?: string;
}

/** An assertion that was checked against its source. No agent can change it: the id is a hash of what it asserts. */
export interface Claim extends Assertion {
  /** `c` and ten hex digits. */
  id: string;
  item: string | null;
  /** Null under a custom contract. */
  question: string | null;
  source: SourceSpec & { name: string; hash: string; ref: Ref<Source> };
  /** Only the `id` and the `text` are kept here. The source has the rest. */
  passage: Passage;
  /** Where in the source it was found. A claim that was stored in format 1 has none. */
  location?: Location;
  /** What code read at the place. A claim that was stored in format 1 has none. */
  answer?: Answer;
  /** Where the answer and the statement's other figures are in the passage's text, with the answer first. */
  found?: Offsets[];
  derivation?: Derivation;
  /** Set when the reviewer has read it. */
  reviewed?: true;
  /** Set on a claim that is held for the user. Such a claim never goes up to a parent. */
  doubt?: Doubt;
  /** Set on a claim that a follow-up question took from the run that it is about. */
  fromRun?: string;
  /** What the user had decided about such a claim's cell. */
  decision?: CellDecision;
  /** Under a custom contract, the object as its author returned it. */
  fields?: JsonObject;
}

/** One sentence of a parent's prose. */
export interface Sentence {
  cites: string[];
  text: string;
  /** The figures that code wrote into the text, or matched to the cited claims. */
  figures?: ProseFigure[];
}

export interface ProseFigure extends Offsets {
  /** The claim that it is the answer of, or the claims that it was calculated from. */
  claims: string[];
  derivation?: Derivation;
}
