import type { Brief } from '../../boundary/brief.ts';
import type { Question } from '../../boundary/contract.ts';
import type { Json } from '../../boundary/json.ts';
import type { Refusal } from '../../boundary/outcome.ts';
import { foldName } from '../../boundary/scope.ts';
import type { FindingsReturn } from '../../contracts/findings.ts';
import { getReturnSchema } from '../../contracts/kinds.ts';
import type { ProseReturn } from '../../contracts/prose.ts';
import type { SelectionReturn } from '../../contracts/selection.ts';
import type { BoundaryRecord } from '../../journal/record.ts';
import { indexClaims } from '../../journal/results.ts';
import type { Store } from '../../journal/store.ts';
import { type Attempt, type BoundaryDetail, findBoundary, loadBoundaryDetail } from '../../report/boundary-detail.ts';
import { type BoundaryNamer, createBoundaryNamer } from '../../report/boundary-names.ts';
import { Citations } from '../../report/html/citations.ts';
import { formatHeading, formatSubject } from '../../report/html/labels.ts';
import {
  type Content,
  type Html,
  html,
  renderBadge,
  renderDefinitionList,
  renderList,
  renderSection,
} from '../../report/html/markup.ts';
import { renderConstraint, renderSentence } from '../../report/html/report-body.ts';
import { renderOutput } from '../../report/html/values.ts';
import { formatCount, formatUsage } from '../../report/text.ts';
import { listColumns } from '../../runtime/setup.ts';
import { createClaimLinkRenderer, formatQuery, type Query } from '../links.ts';
import type { LiveRun } from '../live-run.ts';
import type { Panel } from '../page.ts';
import { indentJson, renderCollapsible, renderTranscripts } from './transcript.ts';

/**
 * The root of a large run has thousands of items and claims, so the panel shortens its lists. The report lists them
 * all.
 */
const MAX_LISTED = 100;

/** Returns the id of the boundary that has this id, or whose item or group has this name. */
export async function resolveBoundary(store: Store, run: LiveRun, name: string): Promise<string> {
  if (run.record.boundaries.has(name)) return name;
  const getName = createBoundaryNamer(await run.loadStoredRun(store));
  const named = [...run.record.boundaries.keys()].findLast((id) => foldName(getName(id)) === foldName(name));
  return named ?? findBoundary(run.record, name).id;
}

/** Builds the panel for one boundary: its brief, each attempt with its checks, its result and its transcript. */
export async function buildBoundaryPanel(
  store: Store,
  run: LiveRun,
  query: Query & { boundary: string },
): Promise<Omit<Panel, 'closed'>> {
  const stored = await run.loadStoredRun(store);
  const boundary = run.record.boundaries.get(query.boundary) ?? findBoundary(run.record, query.boundary);
  const detail = await loadBoundaryDetail(stored, boundary, run.listEvents(boundary.id));
  const claims = await run.memoise('claims', () => [...indexClaims([stored.tree]).values()]);
  const citations = new Citations(claims, createClaimLinkRenderer(query));
  const { brief, attempts, cause } = detail;
  const getName = createBoundaryNamer(stored);
  return {
    title: getName(boundary.id),
    parts: [
      renderSummary(boundary, detail, { query, getName }),
      ...(cause ? [html`<p class="notice${boundary.status === 'failed' && ' bad'}">${cause.message}</p>`] : []),
      ...renderSection('Brief', [renderBrief(brief)]),
      ...renderSection(
        'Checks',
        attempts.flatMap((attempt) => renderAttempt(attempt, attempts.length > 1)),
      ),
      ...renderResult(detail, citations, listColumns(stored.setup)),
      ...renderSection('Transcript', await renderTranscripts(stored, boundary)),
    ],
  };
}

function renderSummary(
  boundary: BoundaryRecord,
  { path }: BoundaryDetail,
  { query, getName }: { query: Query; getName: BoundaryNamer },
): Html {
  const { status, agentType, model, usage, subtreeUsage, children, toolCalls, reused } = boundary;
  const above = path
    .slice(1)
    .map((id, i) => html`${i > 0 && ' → '}<a href="${formatQuery({ ...query, boundary: id })}">${getName(id)}</a>`);
  return renderDefinitionList('fields', [
    ['State', renderBadge(status)],
    ['Agent', [agentType, model].filter(Boolean).join(' · ')],
    ['Cost', formatUsage(usage)],
    ['Tools', toolCalls > 0 && formatCount(toolCalls, 'call')],
    ['With all below', children.length > 0 && formatUsage(subtreeUsage)],
    ['Reused from', reused && html`<a href="/runs/${encodeURIComponent(reused.runId)}">${reused.runId}</a>`],
    ['Hands up to', above.length > 0 && above],
    ['Id', html`<code>${boundary.id}</code>`],
  ]);
}

function renderBrief({ task, scope, constraints, contract }: Brief): Html {
  const rules = constraints.map(({ text, check }) => renderConstraint({ text, checked: check !== undefined }));
  const questions = contract.kind === 'findings' ? contract.questions.map(({ ask }) => ask) : [];
  return html`${renderDefinitionList('fields', [
    ['Task', html`<span class="typed">${task}</span>`],
    ['Scope', scope.length > 0 && [scope.slice(0, MAX_LISTED).join(', '), renderOmittedCount(scope)]],
    ['Questions', questions.length > 0 && renderList('plain', questions)],
    ['Constraints', rules.length > 0 && renderList('plain', rules)],
  ])}${renderCollapsible('contract', `Contract: ${contract.kind}`, JSON.stringify(getReturnSchema(contract), null, 2))}`;
}

function renderAttempt({ attempt, returns, errors }: Attempt, isOneOfMany: boolean): Html[] {
  const tries = returns.map(({ text, checks }, i) => {
    const faults = checks.flatMap(({ name, faults }) =>
      faults.map((fault) => html`<b>${formatHeading(name)}:</b> ${fault}`),
    );
    const tags = checks.map(({ name, faults }) =>
      faults.length > 0 ? html`<span class="tag bad">✕ ${name}</span>` : html`<span class="tag good">✓ ${name}</span>`,
    );
    return html`<div class="return">
      <p><b>Return ${i + 1} ${faults.length > 0 ? 'had faults' : 'passed'}</b><span class="checks">${tags}</span></p>
      ${renderList('faults', faults)}
      ${renderCollapsible(`return-${attempt}-${i}`, 'As the model wrote it', indentJson(text))}
    </div>`;
  });
  const failures = errors.map((error) => html`<b>A call failed:</b> ${error}`);
  return [...(isOneOfMany ? [html`<h4>Attempt ${attempt}</h4>`] : []), ...renderList('faults', failures), ...tries];
}

function renderResult({ brief, result }: BoundaryDetail, citations: Citations, questions: Question[]): Html[] {
  if (!result) return [];
  const { value, unresolved, kept, dropped, refused } = result;
  const renderTitledList = <T>(title: string, all: T[], renderLine: (one: T) => Content): Html[] => {
    const lines = renderList('claims', all.slice(0, MAX_LISTED).map(renderLine));
    return all.length > 0
      ? [html`<h4>${title} · ${all.length.toLocaleString('en-US')}</h4>${lines}${renderOmittedCount(all)}`]
      : [];
  };
  const renderClaim = (id: string): Content =>
    citations
      .find([id])
      .map(
        (claim) =>
          html`<small>${formatSubject(claim, questions)}</small>${citations.renderFigure(claim, claim.statement)}`,
      );
  const renderRefusal = (refusal: Refusal): Html => html`<s>${refusal.statement}</s><small>${refusal.reason}</small>`;
  const returned =
    value === null
      ? []
      : [
          html`<div class="returned">${renderReturnValue(brief, value, kept, citations)}</div>`,
          renderCollapsible('result', 'As JSON', JSON.stringify(value, null, 2)),
        ];
  return renderSection('Result', [
    ...returned,
    ...renderTitledList('Claims kept', kept, renderClaim),
    ...renderTitledList('Claims dropped', dropped, renderClaim),
    ...renderTitledList('Refused', refused, renderRefusal),
    ...renderTitledList('Unresolved', unresolved, String),
  ]);
}

function renderReturnValue({ contract }: Brief, value: Json, kept: string[], citations: Citations): Content {
  if (contract.kind === 'findings') return html`<p>${(value as unknown as FindingsReturn).summary}</p>`;
  if (contract.kind === 'custom' || contract.kind === 'plain')
    return renderOutput(value, { citations, claims: citations.find(kept) });
  const paragraphs =
    contract.kind !== 'selection'
      ? (value as unknown as ProseReturn).paragraphs
      : [(value as unknown as SelectionReturn).summary];
  return paragraphs.map(
    (sentences) => html`<p>${sentences.map((sentence) => renderSentence(sentence, citations))}</p>`,
  );
}

function renderOmittedCount({ length }: unknown[]): Content {
  return length > MAX_LISTED && html`<small>and ${(length - MAX_LISTED).toLocaleString('en-US')} more</small>`;
}
