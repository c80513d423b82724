import type { Brief } from '../../boundary/brief.ts';
import type { Json } from '../../boundary/json.ts';
import type { Refusal } from '../../boundary/outcome.ts';
import type { FindingsReturn } from '../../contracts/findings.ts';
import { getReturnSchema } from '../../contracts/kinds.ts';
import type { ProseReturn } from '../../contracts/prose.ts';
import type { SelectionReturn } from '../../contracts/selection.ts';
import type { BoundaryRecord } from '../../journal/record.ts';
import { claimsIn } from '../../journal/results.ts';
import type { Store } from '../../journal/store.ts';
import { type Attempt, type BoundaryDetail, detailOf, findBoundary } from '../../report/boundary-detail.ts';
import { constraintOf, sentenceOf } from '../../report/html/brief.ts';
import { Citations } from '../../report/html/citations.ts';
import { subjectOf } from '../../report/html/evidence.ts';
import { badge, type Content, facts, type Html, html, list, section } from '../../report/html/markup.ts';
import { outputOf } from '../../report/html/values.ts';
import { headingOf } from '../../report/html/words.ts';
import { count, usageText } from '../../report/text.ts';
import type { FollowedRun } from '../followed-run.ts';
import { claimOpener, type Query, queryOf } from '../links.ts';
import type { Panel } from '../page.ts';
import { folded, laidOut, transcriptOf } from './transcript.ts';

/** The root of a large run holds thousands of items and claims. The report lists them all. */
const MOST_LISTED = 100;

/** One hand-off: what went down, each try with its checks, and what came up. */
export async function boundaryPanel(
  store: Store,
  run: FollowedRun,
  query: Query & { boundary: string },
): Promise<Omit<Panel, 'closed'>> {
  const stored = await run.stored(store);
  const boundary = run.record.boundaries.get(query.boundary) ?? findBoundary(run.record, query.boundary);
  const detail = await detailOf(stored, boundary, run.eventsOf(boundary.id));
  const claims = await run.derived('claims', () => [...claimsIn([stored.tree]).values()]);
  const citations = new Citations(claims, claimOpener(query));
  const { brief, attempts, cause } = detail;
  return {
    title: boundary.id,
    parts: [
      summaryOf(boundary, detail, query),
      ...(cause ? [html`<p class="notice${boundary.status === 'failed' && ' bad'}">${cause.message}</p>`] : []),
      ...section('Brief', [briefOf(brief)]),
      ...section(
        'Checks',
        attempts.flatMap((attempt) => attemptOf(attempt, attempts.length > 1)),
      ),
      ...resultOf(detail, citations),
      ...section('Transcript', boundary.transcript ? await transcriptOf(stored, boundary.transcript) : []),
    ],
  };
}

function summaryOf(boundary: BoundaryRecord, { path }: BoundaryDetail, query: Query): Html {
  const { status, agentType, model, usage, subtreeUsage, children, toolCalls, reused } = boundary;
  const above = path
    .slice(1)
    .map((id, i) => html`${i > 0 && ' → '}<a href="${queryOf({ ...query, boundary: id })}"><code>${id}</code></a>`);
  return facts('fields', [
    ['State', badge(status)],
    ['Agent', [agentType, model].filter(Boolean).join(' · ')],
    ['Cost', usageText(usage)],
    ['Tools', toolCalls > 0 && count(toolCalls, 'call')],
    ['With all below', children.length > 0 && usageText(subtreeUsage)],
    ['Reused from', reused && html`<a href="/runs/${encodeURIComponent(reused.runId)}">${reused.runId}</a>`],
    ['Hands up to', above.length > 0 && above],
  ]);
}

function briefOf({ task, scope, constraints, contract }: Brief): Html {
  const rules = constraints.map(({ text, check }) => constraintOf({ text, checked: check !== undefined }));
  const questions = contract.kind === 'findings' ? contract.questions.map(({ ask }) => ask) : [];
  return html`${facts('fields', [
    ['Task', html`<span class="typed">${task}</span>`],
    ['Scope', scope.length > 0 && [scope.slice(0, MOST_LISTED).join(', '), moreOf(scope)]],
    ['Questions', questions.length > 0 && list('plain', questions)],
    ['Constraints', rules.length > 0 && list('plain', rules)],
  ])}${folded('contract', `Contract: ${contract.kind}`, JSON.stringify(getReturnSchema(contract), null, 2))}`;
}

function attemptOf({ attempt, returns, errors }: Attempt, isOneOfMany: boolean): Html[] {
  const tries = returns.map(({ text, checks }, i) => {
    const faults = checks.flatMap(({ name, faults }) =>
      faults.map((fault) => html`<b>${headingOf(name)}:</b> ${fault}`),
    );
    const tags = checks.map(({ name, faults }) =>
      faults.length > 0 ? html`<span class="tag bad">✕ ${name}</span>` : html`<span class="tag good">✓ ${name}</span>`,
    );
    return html`<div class="return">
      <p><b>Return ${i + 1} ${faults.length > 0 ? 'had faults' : 'passed'}</b><span class="checks">${tags}</span></p>
      ${list('faults', faults)}
      ${folded(`return-${attempt}-${i}`, 'As the model wrote it', laidOut(text))}
    </div>`;
  });
  const failures = errors.map((error) => html`<b>A call failed:</b> ${error}`);
  return [...(isOneOfMany ? [html`<h4>Attempt ${attempt}</h4>`] : []), ...list('faults', failures), ...tries];
}

function resultOf({ brief, result }: BoundaryDetail, citations: Citations): Html[] {
  if (!result) return [];
  const { value, unresolved, kept, dropped, refused } = result;
  const listed = <T>(title: string, all: T[], lineOf: (one: T) => Content): Html[] => {
    const lines = list('claims', all.slice(0, MOST_LISTED).map(lineOf));
    return all.length > 0
      ? [html`<h4>${title} · ${all.length.toLocaleString('en-US')}</h4>${lines}${moreOf(all)}`]
      : [];
  };
  const claimOf = (id: string): Content =>
    citations
      .find([id])
      .map((claim) => html`<small>${subjectOf(claim)}</small>${citations.figure(claim, claim.statement)}`);
  const refusalOf = (refusal: Refusal): Html => html`<s>${refusal.statement}</s><small>${refusal.reason}</small>`;
  const returned =
    value === null
      ? []
      : [
          html`<div class="returned">${wordsOf(brief, value, kept, citations)}</div>`,
          folded('result', 'As JSON', JSON.stringify(value, null, 2)),
        ];
  return section('Result', [
    ...returned,
    ...listed('Claims kept', kept, claimOf),
    ...listed('Claims dropped', dropped, claimOf),
    ...listed('Refused', refused, refusalOf),
    ...listed('Unresolved', unresolved, String),
  ]);
}

function wordsOf({ contract }: Brief, value: Json, kept: string[], citations: Citations): Content {
  if (contract.kind === 'findings') return html`<p>${(value as unknown as FindingsReturn).summary}</p>`;
  if (contract.kind === 'custom' || contract.kind === 'plain')
    return outputOf(value, { citations, claims: citations.find(kept) });
  const paragraphs =
    contract.kind === 'prose'
      ? (value as unknown as ProseReturn).paragraphs
      : [(value as unknown as SelectionReturn).summary];
  return paragraphs.map((sentences) => html`<p>${sentences.map((sentence) => sentenceOf(sentence, citations))}</p>`);
}

function moreOf({ length }: unknown[]): Content {
  return length > MOST_LISTED && html`<small>and ${(length - MOST_LISTED).toLocaleString('en-US')} more</small>`;
}
