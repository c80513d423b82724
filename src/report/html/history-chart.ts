import type { Amount } from '../../claims/format.ts';
import { groupByAxis } from '../charts/figures.ts';
import { type HistoryEntry, hasChanged, identifyAnswer } from '../charts/history.ts';
import { STATUS_LABELS } from '../evidence-rows.ts';
import { formatCount } from '../text.ts';
import { createAxis, describeAxis } from './axis.ts';
import { formatDay } from './labels.ts';
import { type Content, type Html, html } from './markup.ts';

/** Makes an entry's date into a link to the cell in that run. */
export type EntryLinker = (entry: HistoryEntry, date: string) => Content;

/** Runs are spaced evenly, since two runs on one afternoon matter as much as two that are a week apart. */
interface Point {
  entry: HistoryEntry;
  amount: Amount;
  index: number;
}

const DAY = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeZone: 'UTC' });
const MINUTE = new Intl.DateTimeFormat('en-GB', { timeStyle: 'short', timeZone: 'UTC' });

/** Renders the history that stands beside a cell's evidence. A cell has none until a second run has asked for it. */
export function renderHistorySection(entries: HistoryEntry[], link?: EntryLinker): Html[] {
  return entries.length > 1
    ? [html`<section class="cell-history"><h4>History</h4>${renderHistory(entries, link)}</section>`]
    : [];
}

/** Renders a cell's answers over the runs of its job: a line for its figures, and a list of the runs that changed it. */
export function renderHistory(entries: HistoryEntry[], link: EntryLinker = (_, date) => date): Html {
  const formatDate = createDateFormatter(entries);
  const describe = (entry: HistoryEntry | undefined): string | undefined =>
    entry && JSON.stringify([identifyAnswer(entry), entry.asOf, formatMark(entry)]);
  const changes = entries.filter((entry, i) => describe(entry) !== describe(entries[i - 1]));
  const [first] = entries as [HistoryEntry];
  if (changes.length === 1) {
    const runs = entries.length === 2 ? 'both runs' : `all ${formatCount(entries.length, 'run')}`;
    return html`<p class="history quiet">${first.display ? 'The same' : 'No answer'} in ${runs} since ${link(first, formatDate(first))}.</p>`;
  }
  const points = entries.flatMap((entry, index) => (entry.amount ? { entry, amount: entry.amount, index } : []));
  const axes = hasChanged(entries) ? groupByAxis(points) : [];
  const plots = axes
    .filter((own) => own.length > 1)
    .map((own) => [
      axes.length > 1 && html`<small>${describeAxis((own[0] as Point).amount)}</small>`,
      renderLine(own, entries.map(formatDate)),
    ]);
  const lines = changes.toReversed().map((entry) => {
    const aside = [formatMark(entry), entry.asOf && `as of ${formatDay(entry.asOf)}`].filter(Boolean).join(' · ');
    const answer = entry.display || html`<span class="quiet">${STATUS_LABELS[entry.status]}</span>`;
    return html`<li><span>${link(entry, formatDate(entry))}</span> <span>${answer}${aside && html` <small>${aside}</small>`}</span></li>`;
  });
  return html`<div class="history">${plots}<ol class="lines">${lines}</ol></div>`;
}

function renderLine(points: Point[], dates: string[]): Html {
  const axis = createAxis(
    points.map(({ amount }) => amount),
    'line',
  );
  const getX = ({ index }: Point): string => `${((100 * index) / (dates.length - 1)).toFixed(2)}%`;
  const getY = (value: number): string => `${(100 - axis.toPercent(value)).toFixed(2)}%`;
  const rules = axis.ticks.map(
    ({ value, label }) =>
      html`<line class="${value === 0 && 'zero'}" x2="100%" y1="${getY(value)}" y2="${getY(value)}"/><text class="level" x="-10" y="${getY(value)}">${label}</text>`,
  );
  // A run without a figure on this axis is a gap in the line.
  const steps = points.map((to, i) => {
    const from = points[i - 1];
    return (
      from?.index === to.index - 1 &&
      html`<line class="step" x1="${getX(from)}" y1="${getY(from.amount.value)}" x2="${getX(to)}" y2="${getY(to.amount.value)}"/>`
    );
  });
  const dots = points.map((point) => {
    const { entry, amount, index } = point;
    return html`<circle data-mark="${formatMark(entry) && entry.status}" cx="${getX(point)}" cy="${getY(amount.value)}" r="4"><title>${dates[index]}: ${entry.display}</title></circle>`;
  });
  const longest = Math.max(0, ...axis.ticks.map(({ label }) => label.length));
  return html`<div class="line-chart" style="--label:${longest}"><svg aria-hidden="true">${rules}${steps}${dots}
    <text class="from" y="100%" dy="20">${dates[0]}</text><text class="to" x="100%" y="100%" dy="20">${dates.at(-1)}</text>
  </svg></div>`;
}

function formatMark({ status }: HistoryEntry): string {
  return status === 'review' ? 'to review' : status === 'corrected' ? status : '';
}

/** Runs of one day are told apart by their time. */
function createDateFormatter(entries: HistoryEntry[]): (entry: HistoryEntry) => string {
  const days = new Set(entries.map(({ startedAt }) => DAY.format(startedAt)));
  return ({ startedAt }) =>
    `${DAY.format(startedAt)}${days.size < entries.length ? `, ${MINUTE.format(startedAt)} UTC` : ''}`;
}
