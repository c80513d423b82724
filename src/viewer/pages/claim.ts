import type { Store } from '../../journal/store.ts';
import { evidenceOf, subjectOf } from '../../report/html/evidence.ts';
import { type Html, html } from '../../report/html/markup.ts';
import { explainer, findClaim } from '../../report/why.ts';
import type { FollowedRun } from '../followed-run.ts';
import { runLink } from '../links.ts';
import type { Panel } from '../page.ts';

export async function claimPanel(store: Store, run: FollowedRun, name: string): Promise<Omit<Panel, 'closed'>> {
  const stored = await run.stored(store);
  const why = await explainer(stored)(findClaim(stored, name));
  const link = (boundary: string): Html => html`<a href="${runLink(why.runId, 'tree', { boundary })}">${boundary}</a>`;
  return { title: subjectOf(why), parts: [evidenceOf(why, link)] };
}
