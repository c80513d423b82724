import type { Usage } from '../../boundary/usage.ts';
import type { BoundaryRecord } from '../../journal/record.ts';
import type { BoundaryNamer } from '../../report/boundary-names.ts';
import { formatDuration } from '../../report/html/labels.ts';
import { type Html, html } from '../../report/html/markup.ts';
import { formatCost } from '../../report/html/tree.ts';
import { formatCount } from '../../report/text.ts';
import { formatQuery } from '../links.ts';
import type { Timeline, TimeSpent } from '../timeline.ts';

interface RankingOptions {
  timeline: Timeline;
  /** The current time, in seconds from the start of the run. */
  now: number;
  getName: BoundaryNamer;
  sort: string | undefined;
}

interface Spending extends TimeSpent {
  boundary: BoundaryRecord;
  /** Dollars or, unless every agent that made a call has a price, tokens. */
  cost: number;
}

const MEASURES = { cost: 'Own cost', working: 'Working', reading: 'Reading', waiting: 'Waiting' } as const;
type Measure = keyof typeof MEASURES;

const MAX_RANKED = 100;

/** Ranks the agents by the money or the time that each took itself, without the agents below it. */
export function renderRanking(boundaries: BoundaryRecord[], { timeline, now, getName, sort }: RankingOptions): Html[] {
  const measures = Object.keys(MEASURES) as Measure[];
  const by = measures.find((measure) => measure === sort) ?? 'cost';
  const isPriced = boundaries.every(({ usage }) => usage.usd || countTokens(usage) === 0);
  const ranked = boundaries
    .map((boundary): Spending => {
      const cost = isPriced ? (boundary.usage.usd ?? 0) : countTokens(boundary.usage);
      return { boundary, cost, ...timeline.measureTime(boundary, now) };
    })
    .sort((a, b) => b[by] - a[by]);
  const [most = 0, total] = [ranked[0]?.[by], ranked.reduce((sum, row) => sum + row[by], 0)];

  const renderRow = (row: Spending): Html => {
    const { id, status, usage } = row.boundary;
    const cost = formatCost(isPriced ? usage : { ...usage, usd: null });
    const figures = measures.map(
      (measure) =>
        html`<span class="${measure}${measure === by && ' sorted'}">${measure === 'cost' ? cost : formatSeconds(row[measure])}</span>`,
    );
    return html`<a class="rank" href="${formatQuery({ sort, boundary: id })}" data-row>
      <b class="state ${status}"><span>${getName(id)}<small>${formatCount(usage.calls, 'call')}</small></span></b>
      <span class="share"><i style="--part:${(row[by] / (most || 1)).toFixed(3)}"></i>${formatShare(row[by], total)}</span>
      ${figures}
    </a>`;
  };
  const headings = measures.map(
    (measure) =>
      html`<a class="${measure}${measure === by && ' sorted'}" href="?sort=${measure}">${MEASURES[measure]}</a>`,
  );
  const rest = ranked.slice(MAX_RANKED);
  const restShare = formatShare(
    rest.reduce((sum, row) => sum + row[by], 0),
    total,
  );
  return [
    html`<p class="legend">Working is time in model calls and tools. Reading is loading and searching sources. Waiting is
      time in the queue, or for the agents below.</p>`,
    html`<div class="rank heads"><span>Agent</span><span class="share">Share of ${MEASURES[by].toLowerCase()}</span>${headings}</div>`,
    html`<div class="ranking">${ranked.slice(0, MAX_RANKED).map(renderRow)}</div>`,
    ...(rest.length > 0
      ? [html`<p class="rest">${formatCount(rest.length, 'other agent')} took ${restShare}.</p>`]
      : []),
  ];
}

function countTokens({ inputTokens, outputTokens }: Usage): number {
  return inputTokens + outputTokens;
}

function formatSeconds(seconds: number): string {
  return seconds < 0.0005 ? '–' : formatDuration(seconds);
}

function formatShare(part: number, total: number): string {
  const percent = total > 0 ? (100 * part) / total : 0;
  return percent > 0 && percent < 0.1 ? '<0.1%' : `${percent.toFixed(percent > 0 && percent < 9.95 ? 1 : 0)}%`;
}
