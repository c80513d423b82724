import type { Bar, BarChart } from '../charts/bars.ts';
import { formatCount } from '../text.ts';
import { type Axis, createAxis, describeAxis } from './axis.ts';
import { formatDay, formatQuestionLabel } from './labels.ts';
import { type Content, type Html, html } from './markup.ts';

/** Wraps a bar's figure in the control that opens its evidence. */
export type BarLinker = (bar: Bar) => Content;

/** A longer chart shows its two ends. */
const MAX_BARS = 20;
const LOWEST_SHOWN = 4;
const MAX_NAMED = 4;

/** The bars and the axis are SVG. The names and figures are HTML, so that they wrap and can be searched for. */
export function renderBarChart({ question, axes, leftOut }: BarChart, link: BarLinker): Html {
  const date = findUsualDate(axes.flat());
  const hint = [
    question.formula ? `Calculated as ${question.formula}` : question.ask,
    date && `As of ${formatDay(date)}${axes.flat().some(({ asOf }) => asOf !== date) ? ', unless marked' : ''}`,
  ];
  const plots = axes.map((bars) => [
    axes.length > 1 && html`<h4>${describeAxis((bars[0] as Bar).amount)}</h4>`,
    renderPlot(bars, { link, date }),
  ]);
  const notes = [axes.length > 1 && 'Each currency and unit has an axis of its own.', describeLeftOut(leftOut)];
  return html`<figure class="chart">
    <figcaption><h3>${formatQuestionLabel(question)}</h3><small>${hint.filter(Boolean).join(' · ')}</small></figcaption>
    <div class="bars">${plots}</div>
    ${notes.some(Boolean) && html`<small>${notes.filter(Boolean).join(' ')}</small>`}
  </figure>`;
}

/** Finds the date that most of the bars share. Each other bar shows its own. */
function findUsualDate(bars: Bar[]): string | null {
  const counts = new Map<string | null, number>();
  for (const { asOf } of bars) counts.set(asOf, (counts.get(asOf) ?? 0) + 1);
  return [...counts].find(([, count]) => count > bars.length / 2)?.[0] ?? null;
}

function renderPlot(bars: Bar[], { link, date }: { link: BarLinker; date: string | null }): Content {
  const axis = createAxis(
    bars.map(({ amount }) => amount),
    'bars',
  );
  const rules = renderRules(axis);
  const renderRow = (bar: Bar): Html => {
    const { cell, name, asOf, amount } = bar;
    const [zero, end] = [axis.toPercent(0), axis.toPercent(amount.value)];
    const width = amount.value === 0 ? 0 : Math.max(0.4, Number(Math.abs(end - zero).toFixed(2)));
    const mark = cell.status === 'review' ? 'to review' : cell.status === 'corrected' && 'corrected';
    const aside = [mark, asOf !== date && (asOf ? formatDay(asOf) : !mark && 'undated')].filter(Boolean).join(' · ');
    return html`<div class="bar-row" data-mark="${mark && cell.status}">
      <span class="bar-name">${cell.item}${name && html` <span class="quiet">· ${name}</span>`}</span>
      <svg aria-hidden="true">${rules}<svg y="50%"><rect class="${amount.value < 0 && 'negative'}" x="${Math.min(zero, end)}%" y="-7" width="${width}%" height="14" rx="2"/></svg></svg>
      <span class="bar-value">${link(bar)}${aside && html` <small>${aside}</small>`}</span>
    </div>`;
  };
  const hidden = bars.length > MAX_BARS ? bars.length - MAX_BARS + 1 : 0;
  const highest = hidden > 0 ? MAX_BARS - LOWEST_SHOWN - 1 : bars.length;
  return [
    bars.slice(0, highest).map(renderRow),
    hidden > 0 &&
      html`<div class="bar-row between"><small>${hidden.toLocaleString('en-US')} more in between</small><svg aria-hidden="true">${rules}</svg></div>`,
    bars.slice(highest + hidden).map(renderRow),
    html`<svg class="ticks" aria-hidden="true">${renderTickLabels(axis)}</svg>`,
  ];
}

function renderRules({ ticks, toPercent }: Axis): Html[] {
  return ticks.map(
    ({ value }) =>
      html`<line class="${value === 0 && 'zero'}" x1="${toPercent(value)}%" x2="${toPercent(value)}%" y2="100%"/>`,
  );
}

/** A narrow chart has no room for every label, so it hides the ones that are `minor`. */
function renderTickLabels({ ticks, toPercent }: Axis): Html[] {
  const zero = ticks.findIndex(({ value }) => value === 0);
  return ticks.map(
    ({ value, label }, i) =>
      html`<text class="${ticks.length > 4 && (i - zero) % 2 !== 0 && 'minor'}" x="${toPercent(value)}%" y="14">${label}</text>`,
  );
}

function describeLeftOut(all: BarChart['leftOut']): string | false {
  const names = all.slice(0, MAX_NAMED).map(({ cell, name }) => [cell.item, name].filter(Boolean).join(' · '));
  const more = all.length > MAX_NAMED ? ` and ${formatCount(all.length - MAX_NAMED, 'other')}` : '';
  return all.length > 0 && `No single figure to draw for ${names.join(', ')}${more}.`;
}
