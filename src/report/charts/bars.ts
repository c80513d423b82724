import { asksForFigure, type Question } from '../../boundary/contract.ts';
import type { Cell, Table } from '../../cells/cell.ts';
import { type Figure, groupByAxis, listFigures } from './figures.ts';

export interface Bar extends Figure {
  cell: Cell;
}

/** The figures that answer one question. */
export interface BarChart {
  question: Question;
  /** The bars for each currency or unit, with the highest first. */
  axes: Bar[][];
  /** The cells, and the named answers of a list, that have no figure to draw. */
  leftOut: { cell: Cell; name?: string }[];
}

/** Builds a chart for each numeric question that has at least two figures among `cells`. */
export function buildBarCharts(questions: Question[], cells: Cell[], table: Table): BarChart[] {
  const numeric = questions.filter((question) => asksForFigure(question) || !question.type);
  const columns = new Map(numeric.map(({ id }) => [id, { bars: [] as Bar[], leftOut: [] as BarChart['leftOut'] }]));
  for (const cell of cells) {
    const column = columns.get(cell.question);
    const figures = column ? listFigures(cell, table) : [];
    for (const { amount, display, asOf, name, claim } of figures)
      column?.bars.push({ amount, display, asOf, name, claim, cell });
    const names = Array.isArray(cell.value) ? cell.value.map(({ name }) => name) : [];
    const missing = names.filter((name) => !figures.some((figure) => figure.name === name));
    column?.leftOut.push(...(figures.length === 0 ? [{ cell }] : missing.map((name) => ({ cell, name }))));
  }
  return numeric.flatMap((question) => {
    const { bars = [], leftOut = [] } = columns.get(question.id) ?? {};
    // A question with no type is numeric if most of its answers are.
    const inWords = question.type ? 0 : leftOut.filter(({ cell }) => cell.display).length;
    if (bars.length < 2 || inWords >= bars.length) return [];
    return { question, axes: groupByAxis(bars.sort((a, b) => b.amount.value - a.amount.value)), leftOut };
  });
}
