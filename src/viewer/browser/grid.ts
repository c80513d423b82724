import { CELL, findFirstRow, findGrid, findOpenCell, findRow, measureRowHeight } from './cells.ts';
import { revealEvidence } from './reveal.ts';
import { getRegion, refresh, visit } from './show.ts';

const RETRY_MS = 40;
const STEPS: Record<string, [rows: number, columns: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  k: [-1, 0],
  j: [1, 0],
  Home: [0, -Infinity],
  End: [0, Infinity],
};

/** The latest opening or saving of a cell. Keys that act on the open cell wait for it. */
let work: Promise<void> | undefined;
let isFilling = false;

function track(started: Promise<void>): Promise<void> {
  const tracked = started.finally(() => {
    if (work === tracked) work = undefined;
  });
  work = tracked;
  return tracked;
}

/** Handles a key if it is one of the grid's, and says whether it was. */
export function onGridKey(event: KeyboardEvent): boolean {
  const { key, target } = event;
  if (!findGrid() || event.altKey || !(target instanceof HTMLElement)) return false;
  const action = target.matches('input, select') ? chooseFieldAction(key, target) : chooseAction(event, target);
  if (!action) return false;
  event.preventDefault();
  void action();
  return true;
}

function chooseFieldAction(key: string, field: HTMLElement): (() => unknown) | undefined {
  if (field.closest('#settle')) return key === 'Escape' ? () => focusCell(findOpenCell()) : undefined;
  return key === 'ArrowDown' && field.matches('input') ? () => focusCell(findCurrentCell()) : undefined;
}

function chooseAction({ key, ctrlKey, metaKey }: KeyboardEvent, target: HTMLElement): (() => unknown) | undefined {
  const step = STEPS[key];
  const isInGrid = target.matches(CELL);
  if (ctrlKey || metaKey) {
    const [rows = 0, columns = 0] = step?.map((distance) => distance && distance * Infinity) ?? [];
    if (!isInGrid || !step || key.length === 1) return undefined;
    return () => move(target, key.startsWith('Arrow') ? rows : columns, columns);
  }
  if (step && isInGrid) return () => move(target, ...step);
  // The arrow keys scroll the panel while it has the focus.
  if (step && (key.length === 1 || (key.startsWith('Arrow') && !target.closest('#panel'))))
    return () => focusCell(findCurrentCell());
  if (isInGrid && (key === 'PageDown' || key === 'PageUp')) {
    const rows = Math.max(1, Math.floor((findGrid()?.clientHeight ?? 0) / measureRowHeight()) - 2);
    return () => move(target, key === 'PageDown' ? rows : -rows, 0);
  }
  if (key === 'n' || key === 'p') return () => openNext(key === 'n' ? 'next' : 'previous');
  if (key === 'e') return startCorrection;
  // While another cell is on its way, the key would confirm one that the user has not seen.
  return key === 'c' ? () => work ?? document.getElementById('confirm')?.click() : undefined;
}

function findFocusedCell(): HTMLAnchorElement | null {
  return document.querySelector('#grid [role=gridcell]:focus');
}

function findCurrentCell(): HTMLElement | null {
  return findOpenCell() ?? findRow(findFirstRow() + 2)?.querySelector('a') ?? null;
}

export function focusCell(cell: HTMLElement | null | undefined): void {
  cell?.focus({ preventScroll: true });
  cell?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

/** Moves the focus. An open panel follows it. */
async function move(from: HTMLElement, rows: number, columns: number): Promise<void> {
  const [grid, row] = [findGrid() as HTMLElement, from.parentElement as HTMLElement];
  const clamp = (value: number, least: number, most: number): number => Math.min(most, Math.max(least, value));
  // The header is row 1. Only a single step up leads into it.
  const index = clamp(Number(row.ariaRowIndex) + rows, rows < -1 ? 2 : 1, Number(grid.ariaRowCount));
  const column = clamp([...row.children].indexOf(from) + columns, index === 1 ? 0 : 1, row.children.length - 1);
  if (!findRow(index)) {
    grid.scrollTop = (index - 2) * measureRowHeight();
    await visit(location.href);
  }
  const cell = findRow(index)?.children[column] as HTMLAnchorElement | undefined;
  focusCell(cell);
  if (cell && index > 1 && getRegion('panel').hasChildNodes()) await openCell(cell.href, 'replaceState');
}

function openCell(url: string, historyMethod: 'pushState' | 'replaceState'): Promise<void> {
  return track(
    visit(url, historyMethod).then((isShown) => {
      if (!isShown) return;
      focusCell(findOpenCell());
      revealEvidence();
    }),
  );
}

async function openNext(go: 'next' | 'previous'): Promise<void> {
  while (work) await work;
  const url = new URL(findFocusedCell()?.href ?? location.href);
  url.searchParams.set('go', go);
  await openCell(url.href, 'pushState');
}

async function startCorrection(): Promise<void> {
  while (work) await work;
  const cell = findFocusedCell() ?? findOpenCell();
  if (cell && !document.getElementById('settle')) await openCell(cell.href, 'pushState');
  document.getElementById('right-answer')?.focus({ preventScroll: true });
}

/** Sends the form that settles a cell. A refusal is shown in the form, and what was typed stays. */
export function submitDecision(form: HTMLFormElement, button: HTMLElement | null): void {
  const send = async (): Promise<void> => {
    const body = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
    const response = await fetch(form.action, { method: 'POST', body, redirect: 'manual' }).catch(() => undefined);
    const isSaved = response?.type === 'opaqueredirect';
    const fault = isSaved ? '' : ((await response?.text()) ?? 'The viewer does not answer, so nothing was saved.');
    form.querySelector('#fault')?.replaceChildren(fault);
    if (!isSaved) return;
    form.reset();
    // If the user has moved on, the next update of the page shows the decision.
    if (work === saving && form.isConnected) await openCell(location.href, 'replaceState');
  };
  const saving = work ?? track(send());
}

export function onGridScroll({ target }: Event): void {
  const grid = findGrid();
  if (!grid || target !== grid) return;
  grid.toggleAttribute('data-scrolled', grid.scrollLeft > 0);
  void fillGaps();
}

/** Fetches the rows that scrolling is about to bring into view. */
async function fillGaps(): Promise<void> {
  if (isFilling) return;
  isFilling = true;
  while (isGapNear() && getRegion('offline').hidden) {
    await refresh();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  isFilling = false;
}

function isGapNear(): boolean {
  const { top = 0, bottom = 0 } = findGrid()?.getBoundingClientRect() ?? {};
  const reach = 18 * measureRowHeight();
  return [...document.querySelectorAll('#grid .gap')]
    .map((gap) => gap.getBoundingClientRect())
    .some((gap) => gap.bottom > top - reach && gap.top < bottom + reach);
}
