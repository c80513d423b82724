import { formatDuration } from '../../report/html/labels.ts';
import { BLOCK_ROWS, type Html, html } from '../../report/html/markup.ts';
import {
  formatCost,
  formatState,
  type PlacedNode,
  renderBranch,
  renderHiddenFailures,
  splitTreeIntoBlocks,
} from '../../report/html/tree.ts';
import type { Interval, Timeline } from '../timeline.ts';

interface TimelineOptions {
  timeline: Timeline;
  /** The current time, in seconds from the start of the run. */
  now: number;
  linkTo(id: string): string;
}

const KIND_LABELS: Partial<Record<Interval['kind'], string>> = {
  call: 'Model call',
  faulty: 'Refused or failed call',
  tool: 'Tool',
  open: 'Waiting, or in code',
};

/**
 * The possible distances between ticks. The axis is four ticks long and grows in jumps, so that the finished rows of a
 * live run rarely change.
 */
const TICK_SECONDS = [
  0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 1.5, 2, 3, 5, 7.5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600, 900, 1800,
];

export function chooseTickSeconds(now: number): number {
  return TICK_SECONDS.find((seconds) => seconds * 4 >= now) ?? Math.ceil(now / 4 / 3600) * 3600;
}

/**
 * Sets the CSS variable at which every unfinished bar ends, so that a bar grows without a change to its row's markup.
 */
export function formatNowStyle(now: number): string {
  return `--now:${formatAxisPercent(now, chooseTickSeconds(now))}`;
}

function formatAxisPercent(seconds: number, step: number): string {
  return `${((25 * seconds) / step).toFixed(2)}%`;
}

export function renderTimeline(nodes: PlacedNode[], { timeline, now, linkTo }: TimelineOptions): Html[] {
  const step = chooseTickSeconds(now);
  const renderBar = ({ kind, from, to }: Interval): Html => {
    const left = formatAxisPercent(from, step);
    const width = to === undefined ? `calc(var(--now) - ${left})` : formatAxisPercent(to - from, step);
    return html`<u class="${kind}" style="left:${left};width:${width}"></u>`;
  };
  const renderLane = (node: PlacedNode): Html => {
    const { id, status, usage } = node.boundary;
    const intervals = timeline.listIntervals(id).filter(({ kind }) => kind in KIND_LABELS);
    const seconds = timeline.measureTime(node.boundary, now).working;
    const name = renderBranch(
      node,
      html`<b class="state ${status}"><span>${node.name}${renderHiddenFailures(node)}</span></b>`,
    );
    return html`<a class="lane" href="${linkTo(id)}" title="${id}: ${formatState(node.boundary)}" data-row>${name}<span class="track">${intervals.map(renderBar)}</span><small>${status === 'running' ? '…' : formatDuration(seconds)}</small><small>${formatCost(usage)}</small></a>`;
  };
  const legend = Object.entries(KIND_LABELS).map(
    ([kind, label]) => html`<span class="key"><u class="${kind}"></u>${label}</span>`,
  );
  const ticks = [0, 1, 2, 3].map((i) => html`<span>${i === 0 ? '0' : formatDuration(i * step)}</span>`);
  return [
    html`<p class="legend">${legend}</p>`,
    html`<div class="lane axis" aria-hidden="true"><small>Boundary</small><span class="track">${ticks}</span><small>Working</small><small>Own cost</small></div>`,
    ...splitTreeIntoBlocks(nodes).map(
      (block) => html`<div class="lanes${nodes.length > BLOCK_ROWS && ' long'}">${block.map(renderLane)}</div>`,
    ),
  ];
}
