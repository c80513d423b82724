import { asksForFigure, type Question } from '../../boundary/contract.ts';
import type { Cell } from '../../cells/cell.ts';
import { listNames, parseFormula } from '../../claims/formulas/parse.ts';
import type { Store } from '../../journal/store.ts';
import { getTable, listCellClaims } from '../../report/answers.ts';
import { type Evidence, type EvidenceInput, EvidenceLoader } from '../../report/evidence/evidence.ts';
import { type EvidenceOptions, renderGrounds, renderInputs, renderTrail } from '../../report/html/evidence.ts';
import { formatDay, formatQuestionLabel } from '../../report/html/labels.ts';
import { type Content, type Html, html } from '../../report/html/markup.ts';
import { findConfirmationFault } from '../../report/settle-cell.ts';
import type { Grid, GridRow, GridStatus } from '../grid.ts';
import { formatQuery, formatRunUrl, type Query } from '../links.ts';
import type { LiveRun } from '../live-run.ts';
import { DATE_TIME_FORMAT, type Panel } from '../page.ts';
import { renderCellHistory, renderEarlierAnswer } from './charts.ts';
import { createEvidenceLinks } from './claim.ts';
import { GRID_STATUS_LABELS, renderStatusSign } from './grid-table.ts';

interface CellView {
  store: Store;
  run: LiveRun;
  token?: string;
  grid: Grid;
  row: GridRow;
  column: number;
  /** The address of this cell. */
  place: Query;
  /** The link to the next cell that needs review. */
  next: Html;
}

/** Builds the panel for one cell: its answer, why it is as it is, its evidence, and the form that settles it. */
export async function buildCellPanel(view: CellView): Promise<Omit<Panel, 'closed'>> {
  const { store, run, token, grid, row, column, place, next } = view;
  const stored = await run.loadStoredRun(store);
  const [cell, status] = [row.cells[column] as Cell, row.statuses[column] as GridStatus];
  const question = grid.questions[column] as Question;
  const claims = listCellClaims(cell, getTable(stored));
  const loader = new EvidenceLoader(stored);
  const evidence: Evidence[] = [];
  for (const claim of claims) evidence.push(await loader.loadClaim(claim));
  const canConfirm = status !== 'confirmed' && status !== 'corrected' && !findConfirmationFault(cell, question, claims);
  const canSettle = token && status !== 'pending' && (canConfirm || !question.formula);
  const form = canSettle ? [renderSettleForm(cell, question, { token, canConfirm, place })] : [];
  return {
    title: `${cell.item} · ${formatQuestionLabel(question)}`,
    parts: [
      renderAnswer(cell, question, status),
      ...(await renderEarlierAnswer(store, run, cell)),
      ...renderCellEvidence(view, evidence),
      ...(await renderCellHistory(store, run, cell)),
      { id: 'actions', parts: [...form, next] },
    ],
  };
}

function renderCellEvidence({ run, grid, row, column, place }: CellView, all: Evidence[]): Html[] {
  const links = createEvidenceLinks(run, place);
  const { formula, many } = grid.questions[column] as Question;
  if (formula) {
    // The inputs of a formula column are cells, and it is there that they can be settled.
    const renderInput: EvidenceOptions['renderInput'] = ({ name }, content) =>
      html`<a class="figure" href="${formatQuery({ ...place, question: name })}">${content}</a>`;
    const options = { ...links, renderInput };
    return [
      html`${all[0] ? renderGrounds(all[0], options) : renderInputs(listInputCells(formula, grid, row), options)}`,
    ];
  }
  if (all.length === 0) return [renderWorkerLink(run, row.item)];
  return all.map((evidence) => {
    const { claim, display } = evidence;
    const heading = (many || all.length > 1) && [claim?.name, display].filter(Boolean).join(': ');
    return html`<div class="evidence">
      ${heading && html`<h3>${heading}${claim?.doubt && html` <span class="tag warn">in doubt</span>`}</h3>`}
      ${renderGrounds(evidence, links)}
      <p class="said">The worker wrote: <q>${claim?.statement}</q></p>
      ${claim && all.length === 1 ? renderTrail(claim, links) : html`<p class="said"><a href="${formatQuery({ ...place, claim: evidence.id })}">Its record</a></p>`}
    </div>`;
  });
}

/** Lists the inputs of a formula that has no claim, such as one that could not be calculated. */
function listInputCells(formula: string, { questions }: Grid, { cells, statuses }: GridRow): EvidenceInput[] {
  const expression = parseFormula(formula);
  return ('error' in expression ? [] : listNames(expression)).map((name) => {
    const index = questions.findIndex(({ id }) => id === name);
    const origin = GRID_STATUS_LABELS[statuses[index] as GridStatus];
    return {
      name,
      label: formatQuestionLabel(questions[index] as Question),
      display: cells[index]?.display || 'No value',
      origin,
      at: [],
    };
  });
}

function renderAnswer(cell: Cell, { ask, formula, type }: Question, status: GridStatus): Html {
  const { display, asOf, reviewed, reason } = cell;
  const isJudgement = status === 'found' && (type === 'boolean' || type === 'choice' || type === 'text');
  const facts = [
    isJudgement && "The model's judgement of the evidence below",
    asOf && `As of ${formatDay(asOf)}`,
    reviewed && status !== 'corrected' && 'Read by the reviewer',
  ];
  const why = status === 'pending' ? 'Its worker has not finished. The answer will appear here.' : reason;
  return html`<div class="answer" data-status="${status}">
    <p class="quiet">${formula ? html`Calculated as <code>${formula}</code>` : ask}</p>
    ${display && html`<p class="value${display.length > 40 && ' wordy'}">${display}</p>`}
    <p class="facts"><b class="cell-status">${renderStatusSign()}${GRID_STATUS_LABELS[status]}</b>${facts.map((fact) => fact && html`<span>${fact}</span>`)}</p>
    ${why && html`<p class="reason">${why}</p>`}
    ${renderDecision(cell)}
  </div>`;
}

/** A corrected figure is echoed in whole units too, so that a scale that was misread shows at once. */
function renderDecision({ status, value, display, decision }: Cell): Content {
  if (decision?.was === undefined)
    return decision?.note && html`<p class="reason">Your note was: <q>${decision.note}</q></p>`;
  const when = DATE_TIME_FORMAT.format(new Date(decision.at));
  const whole = typeof value === 'number' && /illion/.test(display) && ` to ${value.toLocaleString('en-US')}`;
  const was = decision.was ? html`The model's answer was <b>${decision.was}</b>.` : 'The model gave no answer.';
  const what = status === 'corrected' ? html`Corrected${whole} on ${when}. ${was}` : html`Confirmed on ${when}.`;
  return html`<p class="reason">${what}${decision.note && html`<q>${decision.note}</q>`}</p>`;
}

function renderWorkerLink({ record }: LiveRun, item: string): Html {
  const worker = [...record.boundaries.values()].findLast(({ scope }) => scope.length === 1 && scope[0] === item);
  const address = formatRunUrl(record.id, 'tree', { boundary: worker?.id });
  return html`${worker && html`<p class="worker-link"><a href="${address}">See what its worker read and returned</a></p>`}`;
}

/** "Correct" is the first button, so that Enter in a field presses it. */
function renderSettleForm(
  cell: Cell,
  question: Question,
  { token, canConfirm, place }: { token: string; canConfirm: boolean; place: Query },
): Html {
  const choices = question.many ? [] : question.type === 'boolean' ? ['Yes', 'No'] : (question.choices ?? []);
  const correction = html`<input id="right-answer" name="value" required maxlength="4000" list="choices" placeholder="${describeAnswer(question)}" aria-label="The right answer" aria-describedby="fault">
    <datalist id="choices">${choices.map((choice) => html`<option value="${choice}">`)}</datalist>`;
  return html`<form id="settle" method="post" action="${formatQuery(place)}" autocomplete="off">
    <input type="hidden" name="token" value="${token}">
    <p id="fault" role="alert"></p>
    <div class="entries">
      ${!question.formula && correction}
      <input name="note" maxlength="4000" placeholder="Note (optional)" aria-label="Note">
    </div>
    ${!question.formula && html`<button class="button" name="decision" value="correct">Correct <kbd>e</kbd></button>`}
    ${canConfirm && html`<button id="confirm" class="button" name="decision" value="confirm" formnovalidate>${cell.display ? 'Confirm' : 'Confirm no answer'} <kbd>c</kbd></button>`}
  </form>`;
}

function describeAnswer(question: Question): string {
  const { many, type, choices = [] } = question;
  if (many) return 'Right answers: NAME: VALUE; NAME: VALUE';
  if (type === 'boolean') return 'Right answer: yes or no';
  if (type === 'choice') return `Right answer: ${choices.join(', ')}`;
  if (type === 'date') return 'Right date: YYYY-MM-DD';
  if (type === 'percent') return 'Right answer, such as 12.5%';
  return asksForFigure(question) ? 'Right answer, such as 842 million' : 'Right answer';
}
