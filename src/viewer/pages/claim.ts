import type { Store } from '../../journal/store.ts';
import { getTable } from '../../report/answers.ts';
import { createClaimExplainer, findClaim } from '../../report/explain-claim.ts';
import { formatSubject, renderEvidence } from '../../report/html/evidence.ts';
import { type Html, html } from '../../report/html/markup.ts';
import { formatRunUrl } from '../links.ts';
import type { LiveRun } from '../live-run.ts';
import type { Panel } from '../page.ts';
import { renderCellHistory } from './charts.ts';

export async function buildClaimPanel(store: Store, run: LiveRun, name: string): Promise<Omit<Panel, 'closed'>> {
  const stored = await run.loadStoredRun(store);
  const why = await createClaimExplainer(stored)(findClaim(stored, name));
  const link = (boundary: string): Html =>
    html`<a href="${formatRunUrl(why.runId, 'tree', { boundary })}">${boundary}</a>`;
  const cell = getTable(stored).cells.find(({ item, question }) => item === why.item && question === why.question);
  const history = cell ? await renderCellHistory(store, run, cell) : [];
  return { title: formatSubject(why), parts: [renderEvidence(why, link), ...history] };
}
