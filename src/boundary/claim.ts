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

/** What an agent asserts, before any check. */
export interface Assertion {
  statement: string;
  /** A number is in whole units (130497000000), unless `unit` names a scale ("USD millions"). */
  value?: number | string | null;
  unit?: string | null;
  /** YYYY-MM-DD, YYYY-MM or YYYY. */
  asOf?: string | null;
}

/** An assertion that was found in its source. No agent can change it: the id is the hash of the rest. */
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
  /** Under a custom contract, the object as its author returned it. */
  fields?: JsonObject;
}

/** One sentence of a parent's prose. */
export interface Sentence {
  cites: string[];
  text: string;
}
