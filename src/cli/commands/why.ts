import { withStore } from '../../journal/open-store.ts';
import { loadRun } from '../../report/stored-run.ts';
import { columns } from '../../report/text.ts';
import { type Crossing, explainer, findClaim, type Why } from '../../report/why.ts';
import { indent, type JsonFlag, report } from '../output.ts';

const ACTIONS: Record<Crossing['action'], string> = {
  made: 'made it; code checked it against the passage',
  kept: 'kept it, by id',
  carried: 'was not accepted; code carried it up',
  dropped: 'left it out; it stays in the table',
};

export function why(claim: string, name: string | undefined, flags: JsonFlag): Promise<undefined> {
  return withStore({}, async (store): Promise<undefined> => {
    const run = await loadRun(store, name);
    report(await explainer(run)(findClaim(run, claim)), flags, whyText);
  });
}

function whyText({ id, item, question, statement, asOf, passage, source, readAt, boundaries }: Why): string {
  const about = [id, item, question, asOf && `as of ${asOf}`].filter(Boolean).join(' · ');
  const where = [
    ...new Set([source.name, source.url]),
    source.redirectedTo && `redirected to ${source.redirectedTo}`,
    `SHA-256 ${source.hash}`,
    readAt && `read at ${readAt}`,
  ];
  return [
    `${statement}\n${about}`,
    `Found in source, passage ${passage.id}:\n${indent(passage.text, '  │ ')}`,
    `Source\n${indent(where.filter(Boolean).join('\n'))}`,
    `Boundaries\n${indent(columns(boundaries.map((crossing) => [crossing.id, ACTIONS[crossing.action]])))}`,
  ].join('\n\n');
}
