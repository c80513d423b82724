import { formatCitation } from '../../boundary/citation.ts';
import type { Claim, Derivation, DerivationInput, Sentence, Source } from '../../boundary/claim.ts';
import type { Result } from '../../boundary/outcome.ts';
import { getAnswer } from '../../claims/answer.ts';
import type { ProseReturn } from '../../contracts/prose.ts';
import type { SelectionReturn } from '../../contracts/selection.ts';
import { hexDigest } from '../../journal/refs.ts';
import { flattenResults } from '../../journal/results.ts';
import { listColumns } from '../../runtime/setup.ts';
import { restorePassages } from '../../sources/format-1.ts';
import { once } from '../../text/once.ts';
import { getTable } from '../answers.ts';
import { type ClaimExplanation, createClaimExplainer, findClaim } from '../explain-claim.ts';
import { formatHeading, formatQuestionLabel } from '../html/labels.ts';
import type { StoredRun } from '../stored-run.ts';
import { type Excerpt, listExcerpts } from './excerpts.ts';
import { markPage } from './pages.ts';

/**
 * What a figure rests on. Its id is a claim's, or `CLAIM-N` for the Nth input that was read for that claim's
 * calculation, or that of a calculation in prose.
 */
export interface Evidence {
  id: string;
  /** What it is about: "Corveil · Revenue". */
  title: string;
  display: string;
  /** Absent for an input and for a calculation in prose, which are no claims. */
  claim?: ClaimExplanation;
  /** What the claim's cell holds now, if the user has overruled it. */
  correction?: string;
  calculation?: { text: string; inputs: EvidenceInput[] };
  excerpts: Excerpt[];
}

export interface EvidenceInput extends Pick<DerivationInput, 'name' | 'display' | 'at'> {
  label: string;
  /** Where it came from. */
  origin: string;
  /** The id of its own evidence. A value that the user entered has none. */
  opens?: string;
}

export function getCalculationId({ formula, text }: Derivation): string {
  return `f${hexDigest(`${formula}\n${text}`, 10)}`;
}

/** Loads the evidence of one run by id. */
export class EvidenceLoader {
  readonly #run: StoredRun;
  readonly #explain: (claim: Claim) => Promise<ClaimExplanation>;
  readonly #labels: Map<string, string>;
  readonly #listResults: () => Result[];
  readonly #maxPages: number;
  readonly #pages = new Set<string>();

  /** Once `maxPages` different pages of PDFs have been marked, further evidence has its text alone. */
  constructor(run: StoredRun, { maxPages = Infinity } = {}) {
    this.#run = run;
    this.#explain = createClaimExplainer(run);
    this.#labels = new Map(listColumns(run.setup).map((question) => [question.id, formatQuestionLabel(question)]));
    this.#listResults = once(() => flattenResults([run.tree]));
    this.#maxPages = maxPages;
  }

  /** Throws `not-found` for an id that the run does not have. */
  async load(id: string): Promise<Evidence> {
    const derivation = id.startsWith('f') ? this.#findProseCalculation(id) : undefined;
    if (derivation) {
      const calculation = this.#describeCalculation(derivation);
      return { id, title: 'A calculation in the text', display: '', calculation, excerpts: [] };
    }
    const [, claimId = id, number] = /^(\w+)-(\d+)$/.exec(id) ?? [];
    const claim = findClaim(this.#run, claimId);
    const input = claim.derivation?.inputs[Number(number) - 1];
    return input?.evidence ? this.#loadInput(id, claim, input) : this.loadClaim(claim);
  }

  async loadClaim(claim: Claim): Promise<Evidence> {
    const { id, passage, quote, derivation } = claim;
    const explained = await this.#explain(claim);
    const isOverruled = getTable(this.#run).overruled.has(id) || claim.fromRun !== undefined;
    // A calculation shows a passage only if all of its inputs lie there.
    const hasPassage = derivation?.inputs.every(({ evidence }) => evidence?.passage.id === passage.id) ?? true;
    const source = hasPassage && restorePassages(await this.#run.blobs.get(claim.source.ref));
    return {
      id,
      title: this.#formatSubject(claim),
      display: getAnswer(claim).display,
      claim: explained,
      correction: explained.cell && isOverruled ? explained.cell.display || 'missing' : undefined,
      calculation: derivation && this.#describeCalculation(derivation, claim),
      excerpts: source ? await this.#addPages(listExcerpts(source, { passage, found: explained.found, quote })) : [],
    };
  }

  async #loadInput(id: string, claim: Claim, { name, display, evidence }: DerivationInput): Promise<Evidence> {
    const source = evidence && (await this.#findSource(claim, evidence));
    const excerpts = source ? listExcerpts(source, { passage: evidence.passage, found: [evidence.found] }) : [];
    return {
      id,
      title: `${this.#formatSubject(claim)} · ${labelInput(name, claim)}`,
      display,
      excerpts: await this.#addPages(excerpts),
    };
  }

  /** An input may lie in any source that the claim's author was shown. */
  async #findSource(claim: Claim, wanted: { source: string; hash: string }): Promise<Source | undefined> {
    const isWanted = ({ name, hash }: { name: string; hash: string }): boolean =>
      name === wanted.source && hash === wanted.hash;
    if (isWanted(claim.source)) return this.#run.blobs.get(claim.source.ref);
    const author = this.#listResults().find(({ claims, doubted = [] }) =>
      [...claims, ...doubted].some(({ id }) => id === claim.id),
    );
    for (const shown of author?.shown ?? []) {
      const source = await this.#run.blobs.get(shown.source);
      if (isWanted(source)) return source;
    }
    return { name: wanted.source, hash: wanted.hash, passages: [] };
  }

  async #addPages(excerpts: Excerpt[]): Promise<Excerpt[]> {
    for (const excerpt of excerpts) {
      const { source, passage, found, location } = excerpt;
      const key = `${source.hash} ${location.page}`;
      if (this.#pages.size >= this.#maxPages && !this.#pages.has(key)) continue;
      excerpt.page = await markPage(this.#run.store, { hash: source.hash, passage, spans: found });
      if (excerpt.page) this.#pages.add(key);
    }
    return excerpts;
  }

  #describeCalculation({ text, inputs }: Derivation, owner?: Claim): Evidence['calculation'] {
    const { claims, doubted, overruled } = getTable(this.#run);
    const describe = ({ name, display, at, claim: id = '', evidence }: DerivationInput, i: number): EvidenceInput => {
      const input = { name, display, at };
      if (evidence) {
        const origin = formatCitation(evidence.source, evidence.location);
        return { ...input, label: labelInput(name, owner), origin, opens: `${owner?.id}-${i + 1}` };
      }
      const claim = claims.get(id) ?? doubted.get(id) ?? overruled.get(id);
      const label = owner || !claim ? (this.#labels.get(name) ?? name) : this.#formatSubject(claim);
      if (!claim || getAnswer(claim).display !== display)
        return { ...input, label, origin: 'Corrected by hand', opens: claim?.id };
      const origin = claim.derivation ? 'Calculated' : formatCitation(claim.source.name, claim.location);
      return { ...input, label, origin, opens: id };
    };
    return { text, inputs: inputs.map(describe) };
  }

  #findProseCalculation(id: string): Derivation | undefined {
    return this.#listResults()
      .flatMap(listSentences)
      .flatMap(({ figures = [] }) => figures.flatMap(({ derivation }) => derivation ?? []))
      .find((derivation) => getCalculationId(derivation) === id);
  }

  #formatSubject({ item, question, name }: Claim): string {
    return [item, question && (this.#labels.get(question) ?? question), name].filter(Boolean).join(' · ') || 'Claim';
  }
}

/** A cell's printed labels say more than the name that a model gave it. */
function labelInput(name: string, claim: Claim | undefined): string {
  const { row, column } = claim?.inputs?.find((input) => input.name === name) ?? {};
  return row ? [row, column].filter(Boolean).join(', ') : formatHeading(name);
}

function listSentences({ contract, value }: Result): Sentence[] {
  if (value && (contract === 'prose' || contract === 'answer'))
    return (value as unknown as ProseReturn).paragraphs.flat();
  return value && contract === 'selection' ? (value as unknown as SelectionReturn).summary : [];
}
