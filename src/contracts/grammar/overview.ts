import type { Sentence } from '../../boundary/claim.ts';
import type { Question } from '../../boundary/contract.ts';
import { type Cell, isSettled } from '../../cells/cell.ts';

// A small model cannot compare items, so code writes what a column shows: its highest, its lowest and its gaps.

const MAX_NAMED = 6;
const LIST = new Intl.ListFormat('en-GB');

/** Writes the sentences about one question. Returns undefined if its answers are in words that code cannot compare. */
export function describeColumn(question: Question, cells: Cell[]): Sentence[] | undefined {
  const label = question.label?.replace(/^\p{Lu}(?=\p{Ll})/u, (first) => first.toLowerCase()) ?? spellOut(question.id);
  const answered = cells.filter(isSettled);
  const isCategory = !question.many && (question.type === 'boolean' || question.type === 'choice');
  const findings = isCategory ? groupAnswers(label, answered) : rankFigures(label, answered);
  const [held, empty] = [
    cells.filter(({ status }) => status === 'review'),
    cells.filter(({ status }) => status === 'missing' || status === 'failed'),
  ];
  const gaps = [
    held.length > 0 && `The answer needs review for ${nameItems(held)}.`,
    empty.length > 0 &&
      `${answered.length > 0 ? 'There is no answer' : `On ${label}, there is no answer`} for ${nameItems(empty)}.`,
  ];
  return findings && [...findings, ...gaps.flatMap((text) => (text ? { cites: [], text } : []))];
}

function rankFigures(label: string, cells: Cell[]): Sentence[] | undefined {
  const kinds = new Set(cells.map(({ currency, sign }) => currency?.replace('USD', '$') ?? sign));
  if (kinds.size > 1 || cells.some(({ value }) => typeof value !== 'number')) return undefined;
  const ranked = cells.toSorted((a, b) => Number(b.value) - Number(a.value));
  const [top, bottom] = [ranked[0], ranked.at(-1)];
  if (!top || !bottom) return [];
  const [highest, lowest] = [top, bottom].map((end) => ranked.filter(({ value }) => value === end.value)) as [
    Cell[],
    Cell[],
  ];
  const cite = (tied: Cell[]): string[] => tied.slice(0, MAX_NAMED).flatMap(({ claims }) => claims.slice(0, 1));
  if (top.value === bottom.value)
    return [{ cites: cite(ranked), text: `The ${label} is {${top.claims[0]}} for ${nameItems(ranked)}.` }];
  const describe = (tied: Cell[], end: string): Sentence => ({
    cites: cite(tied),
    text: `${nameItems(tied)} ${tied.length > 1 ? 'have' : 'has'} the ${end}, at {${tied[0]?.claims[0]}}.`,
  });
  return [describe(highest, `highest ${label}`), describe(lowest, 'lowest')];
}

function groupAnswers(label: string, cells: Cell[]): Sentence[] {
  const answers = [...new Set(cells.map(({ display }) => display))];
  return answers.map((answer, i) => {
    const group = cells.filter(({ display }) => display === answer);
    const cites = group.slice(0, MAX_NAMED).flatMap(({ claims }) => claims.slice(0, 1));
    return { cites, text: `${i === 0 ? `On ${label}, the answer` : 'It'} is “{${cites[0]}}” for ${nameItems(group)}.` };
  });
}

function nameItems(cells: Cell[]): string {
  return cells.length > MAX_NAMED ? `${cells.length} items` : LIST.format(cells.map(({ item }) => item));
}

function spellOut(id: string): string {
  return id.replace(/[-_]/g, ' ').replace(/(?<=\p{Ll})\p{Lu}(?=\p{Ll})/gu, (letter) => ` ${letter.toLowerCase()}`);
}
