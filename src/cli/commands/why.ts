import { formatCitation } from '../../boundary/citation.ts';
import type { Derivation } from '../../boundary/claim.ts';
import { withStore } from '../../journal/open-store.ts';
import { type ClaimExplanation, type Crossing, createClaimExplainer, findClaim } from '../../report/explain-claim.ts';
import { loadRun } from '../../report/stored-run.ts';
import { formatColumns } from '../../report/text.ts';
import { indent, type JsonFlag, printResult } from '../output.ts';

const ACTION_LABELS: Record<Crossing['action'], string> = {
  made: 'made it; code checked it against the passage',
  kept: 'kept it, by id',
  carried: 'was not accepted; code carried it up',
  dropped: 'left it out; it stays in the table',
};

export function why(claim: string, name: string | undefined, flags: JsonFlag): Promise<undefined> {
  return withStore({}, async (store): Promise<undefined> => {
    const run = await loadRun(store, name);
    printResult(await createClaimExplainer(run)(findClaim(run, claim)), flags, formatExplanation);
  });
}

function formatExplanation({
  id,
  item,
  question,
  statement,
  asOf,
  passage,
  source,
  location,
  derivation,
  readAt,
  boundaries,
}: ClaimExplanation): string {
  const about = [id, item, question, asOf && `as of ${asOf}`].filter(Boolean).join(' · ');
  const where = [
    formatCitation(source.name, location),
    source.url !== source.name && source.url,
    source.redirectedTo && `redirected to ${source.redirectedTo}`,
    `SHA-256 ${source.hash}`,
    readAt && `read at ${readAt}`,
  ];
  return [
    `${statement}\n${about}`,
    ...(derivation ? [formatDerivation(derivation)] : []),
    `Found in source, passage ${passage.id}:\n${indent(passage.text, '  │ ')}`,
    `Source\n${indent(where.filter(Boolean).join('\n'))}`,
    `Boundaries\n${indent(formatColumns(boundaries.map((crossing) => [crossing.id, ACTION_LABELS[crossing.action]])))}`,
  ].join('\n\n');
}

function formatDerivation({ text, inputs }: Derivation): string {
  const rows = inputs.map(({ display, claim, evidence }) => [
    display,
    evidence ? formatCitation(evidence.source, evidence.location) : claim ? `claim ${claim}` : '',
  ]);
  return `Calculated: ${text}\n${indent(formatColumns(rows))}`;
}
