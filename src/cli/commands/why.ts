import { formatCitation } from '../../boundary/citation.ts';
import type { CellDecision, Pointer } from '../../boundary/claim.ts';
import { replacesAnswer } from '../../cells/settle.ts';
import { getAnswer } from '../../claims/answer.ts';
import { withStore } from '../../journal/open-store.ts';
import { type ClaimExplanation, type Crossing, explainClaim } from '../../report/explain-claim.ts';
import { formatColumns } from '../../report/text.ts';
import { formatSection, indent, type JsonFlag, joinSections, printResult } from '../output.ts';

const ACTION_LABELS: Record<Crossing['action'], string> = {
  made: 'made it; code checked it against the passage',
  kept: 'kept it, by id',
  carried: 'was not accepted; code carried it up',
  dropped: 'left it out; it stays in the table',
};

export function why(claim: string, name: string | undefined, flags: JsonFlag): Promise<undefined> {
  return withStore({}, async (store): Promise<undefined> => {
    printResult(await explainClaim(store, claim, name), flags, formatExplanation);
  });
}

function formatExplanation(claim: ClaimExplanation): string {
  const { id, item, question, name, statement, asOf, boundaries, fromRun } = claim;
  const about = [id, item, question, name, asOf && `as of ${asOf}`].filter(Boolean).join(' · ');
  return joinSections([
    `${statement}\n${about}`,
    formatColumns(listFacts(claim)),
    formatCalculation(claim),
    ...formatEvidence(claim),
    formatSection(
      'Boundaries',
      boundaries.length > 0 ? [formatColumns(boundaries.map((one) => [one.id, ACTION_LABELS[one.action]]))] : [],
    ),
    fromRun ? `A follow-up question took it from run ${fromRun}.` : '',
  ]);
}

function listFacts(claim: ClaimExplanation): string[][] {
  const { quote, row, column, source, location, derivation, doubt, reviewed, cell, origins = [] } = claim;
  const decision = cell?.decision ?? claim.decision;
  const { value, display, currency } = getAnswer(claim);
  const whole =
    typeof value === 'number' &&
    /illion/.test(display) &&
    [value.toLocaleString('en-US'), currency].filter(Boolean).join(' ');
  const isRead = !derivation && !replacesAnswer(claim.decision);
  const isScanned = [derivation ? undefined : location, ...origins.map((origin) => origin.location)].some(
    (place) => place?.ocr,
  );
  const isOutdated = cell && !decision && cell.status !== 'review' && !cell.claims.includes(claim.id);
  const facts = {
    Answer: whole ? `${display} (${whole})` : display,
    Quotation: isRead && quote && `“${quote}”`,
    Cell: isRead && row && formatPointer({ row, column }),
    Location: isRead && formatCitation(source.name, location),
    OCR: isScanned && 'It was read from an image, so a character may be wrong. Compare it with the page.',
    Doubt: doubt && `${doubt.reason} (rule ${doubt.rule})`,
    Reviewer:
      !replacesAnswer(claim.decision) &&
      (reviewed ? `has read ${claim.cell && derivation && !claim.inputs ? 'its inputs' : 'it'}` : 'has not read it'),
    Decision: decision && formatDecision(decision),
    'Its cell':
      cell &&
      (isOutdated
        ? `is now ${cell.display || 'missing'}`
        : cell.status === 'review' && `needs review${cell.reason === doubt?.reason ? '' : `: ${cell.reason}`}`),
  };
  return Object.entries(facts).flatMap(([label, text]) => (text ? [[label, text]] : []));
}

function formatDecision({ action, display, at, note }: CellDecision): string {
  const what = action === 'corrected' ? `corrected it to ${display}` : `confirmed it as ${display}`;
  return `You ${what} on ${at.slice(0, 10)}${note ? `: “${note}”` : '.'}`;
}

function formatPointer({ quote, row, column }: Pointer): string {
  return row ? [`row “${row}”`, column && `column “${column}”`].filter(Boolean).join(', ') : quote ? `“${quote}”` : '';
}

function formatCalculation({ derivation, origins = [] }: ClaimExplanation): string {
  if (!derivation) return '';
  const rows = derivation.inputs.map(({ name, display, claim }, i) => {
    const { source, location, decision, ...pointer } = origins[i] ?? {};
    const isUsers = decision && replacesAnswer(decision);
    const notes = isUsers
      ? [`you ${decision.action} it on ${decision.at.slice(0, 10)}`]
      : [
          source && formatCitation(source, location),
          formatPointer(pointer),
          decision && 'you confirmed it',
          claim && `claim ${claim}`,
        ];
    return [name, display, notes.filter(Boolean).join(' · ')];
  });
  return formatSection(`Calculated: ${derivation.text}`, [derivation.formula, formatColumns(rows)]);
}

/** Shows each passage that the claim was read from. A formula column has none of its own, and neither has a correction. */
function formatEvidence(claim: ClaimExplanation): string[] {
  const { derivation, source, doubt, readAt } = claim;
  const passages = derivation?.inputs.flatMap(({ evidence }) => evidence?.passage ?? []) ?? [claim.passage];
  if (passages.length === 0 || replacesAnswer(claim.decision)) return [];
  const others = new Map(
    derivation?.inputs.flatMap(({ evidence: one }) =>
      one && one.hash !== source.hash ? [[one.source, one.hash] as const] : [],
    ),
  );
  const where = [
    ...new Set([source.name, source.url]),
    source.redirectedTo && `redirected to ${source.redirectedTo}`,
    `SHA-256 ${source.hash}`,
    readAt && `read at ${readAt}`,
    ...[...others].flatMap(([name, hash]) => [name, `SHA-256 ${hash}`]),
  ];
  return [
    ...[...new Map(passages.map(({ id, text }) => [id, text]))].map(
      ([id, text]) => `${doubt ? 'It points to' : 'Found in source,'} passage ${id}:\n${indent(text, '  │ ')}`,
    ),
    formatSection(
      'Source',
      where.filter((line): line is string => Boolean(line)),
    ),
  ];
}
