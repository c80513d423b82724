import type { Store } from '../../journal/store.ts';
import { EvidenceLoader } from '../../report/evidence/evidence.ts';
import { type EvidenceOptions, renderEvidence } from '../../report/html/evidence.ts';
import { html } from '../../report/html/markup.ts';
import { formatQuery, formatRunUrl, type Query } from '../links.ts';
import type { LiveRun } from '../live-run.ts';
import type { Panel } from '../page.ts';
import { renderCellHistory } from './charts.ts';

/** Builds the panel for the evidence that `query.claim` names. */
export async function buildClaimPanel(store: Store, run: LiveRun, query: Query): Promise<Omit<Panel, 'closed'>> {
  const evidence = await new EvidenceLoader(await run.loadStoredRun(store)).load(query.claim ?? '');
  const cell = evidence.claim?.fromRun ? undefined : evidence.claim?.cell;
  const history = cell ? await renderCellHistory(store, run, cell) : [];
  return { title: evidence.title, parts: [renderEvidence(evidence, createEvidenceLinks(run, query)), ...history] };
}

/** In the viewer, an input opens beside the page with this query, and a page's picture comes from the server. */
export function createEvidenceLinks({ record }: LiveRun, query: Query): EvidenceOptions {
  return {
    renderInput: ({ opens }, content) =>
      opens ? html`<a class="figure" href="${formatQuery({ ...query, claim: opens })}">${content}</a>` : content,
    renderBoundary: (boundary) => html`<a href="${formatRunUrl(record.id, 'tree', { boundary })}">${boundary}</a>`,
    renderPageImage: ({ hash, number }) =>
      html`<img class="picture" src="/pages/${hash}/${number}" alt="Page ${number}">`,
  };
}
