import type { Answer, Claim, DerivationInput, Offsets, SourceSpec } from '../boundary/claim.ts';
import type { Location } from '../boundary/passage.ts';
import { labelAnswer } from '../cells/answered.ts';
import { isOverruled } from '../cells/settle.ts';
import { getAnswer } from '../claims/answer.ts';
import { once } from '../text/once.ts';
import { formatScale, parseUnitScale } from '../text/scales.ts';
import { formatDay } from './html/labels.ts';
import type { ReportCell } from './report.ts';

/** One thing that an answer rests on, for a reader who does not have the sources. */
export interface EvidenceRow {
  /** Which of several answers this is, or which input of a calculation. */
  name?: string;
  answer?: Answer;
  /** The source's words in quotation marks, a cell of its table, or a calculation. */
  text: string;
  source?: { name: string; url?: string; location: Location };
  /** Why it is in doubt. */
  doubt?: string;
  claim?: string;
  isInput?: true;
}

export const STATUS_LABELS: Record<ReportCell['status'], string> = {
  found: 'Found',
  calculated: 'Calculated',
  review: 'Review',
  missing: 'Missing',
  failed: 'Failed',
  running: 'Running',
  confirmed: 'Confirmed',
  corrected: 'Corrected',
};

const MAX_SENTENCE = 400;
const getSegmenter = once(() => new Intl.Segmenter('en', { granularity: 'sentence' }));

/** Lists the evidence for a claim. A calculation is followed by the inputs that were read for it. */
export function listEvidenceRows(claim: Claim): EvidenceRow[] {
  const { id, name, doubt, derivation, source, location = {} } = claim;
  const row = { name: name ?? undefined, answer: getAnswer(claim), doubt: doubt?.reason, claim: id };
  if (derivation) return [{ ...row, text: derivation.text }, ...derivation.inputs.flatMap(describeInput)];
  return [{ ...row, text: quoteClaim(claim), source: { name: source.name, url: toWebLink(source), location } }];
}

/** Returns a source's address, if it is safe to open. */
export function toWebLink({ url: asked, redirectedTo: url = asked }: SourceSpec): string | undefined {
  return url && /^https?:\/\//i.test(url) && URL.canParse(url) ? new URL(url).href : undefined;
}

/** Whether a cell that takes one answer holds several that differ, so that no single value stands for it. */
export function hasRivalAnswers({
  status,
  display,
  evidence: [first],
}: Pick<ReportCell, 'status' | 'display' | 'evidence'>): boolean {
  return status === 'review' && first !== undefined && display !== getAnswer(first).display;
}

/** Returns the words that follow a value that is in doubt or that a person settled, so that colour is not needed. */
export function formatMark({ status }: ReportCell): string {
  return status === 'review' || status === 'confirmed' || status === 'corrected' ? ` (${status})` : '';
}

/** Lists a cell's answers as a reader sees them. Only a question with `many` has more than one. */
export function listAnswers(cell: ReportCell): string[] {
  const { value, status, display, evidence } = cell;
  if (!display) return status === 'confirmed' || status === 'corrected' ? ['None'] : [];
  if (!Array.isArray(value) || isOverruled(cell)) return [display];
  return [...new Set(evidence.map((claim) => labelAnswer(claim, evidence, true)))];
}

/** Says why a cell is not settled, or what the user decided about it. */
export function explainStatus(cell: ReportCell): string | null {
  const { reason, decision, status } = cell;
  if (reason || !decision) return reason;
  const before = isOverruled(cell) && decision.was ? ` from ${decision.was}` : '';
  const decided = `${STATUS_LABELS[status]}${before} on ${formatDay(decision.at.slice(0, 10))}.`;
  return decision.note ? `${decided} ${decision.note.replace(/(?<![.!?])$/, '.')}` : decided;
}

function describeInput({ name, value, display, evidence }: DerivationInput): EvidenceRow[] {
  if (!evidence) return [];
  const { source, location, passage, found } = evidence;
  const answer = { value, display, unit: null, currency: null, asOf: null };
  return [{ name, answer, text: quoteAround(passage.text, found), source: { name: source, location }, isInput: true }];
}

/** A figure is quoted from the source itself, since the model's copy may lack its sign or its scale. */
function quoteClaim(claim: Claim): string {
  const { passage, found: [figure] = [], quote, row, column } = claim;
  if (row && column && figure) {
    const scale = parseUnitScale(claim.unit ?? '') ?? 1;
    const printed = `“${passage.text.slice(figure.start, figure.end)}”${scale > 1 ? ` (in ${formatScale(scale)}s)` : ''}`;
    return `${printed} in row “${row}”, column “${column}”`;
  }
  if (figure && (!quote || typeof getAnswer(claim).value === 'number')) return quoteAround(passage.text, figure);
  return `“${quote ?? passage.text}”`;
}

/** Quotes the sentence or the row of a table that holds a figure. */
function quoteAround(text: string, { start, end }: Offsets): string {
  const sentences = getSegmenter().segment(text);
  const [first, last] = [sentences.containing(start), sentences.containing(end - 1)];
  const before = text.slice(first?.index ?? start, start);
  const after = text.slice(end, last ? last.index + last.segment.length : end);
  const reach = MAX_SENTENCE / 2;
  const lead = before.length > reach ? before.slice(-reach).replace(/^\S*/, '…') : before;
  const rest = after.length > reach ? after.slice(0, reach).replace(/\S*$/, '…') : after;
  return `“${(lead + text.slice(start, end) + rest).trim()}”`;
}
