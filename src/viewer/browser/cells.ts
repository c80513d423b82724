// These functions find cells in the grid. A long grid holds only the rows near the reader.

export const CELL = '#grid :is([role=gridcell], [role=columnheader])';

export function findGrid(): HTMLElement | null {
  return document.getElementById('grid');
}

export function findRow(index: number): HTMLElement | null {
  return document.querySelector(`#grid [aria-rowindex="${index}"]`);
}

/** Every row is as high as the header. */
export function measureRowHeight(): number {
  return findRow(1)?.getBoundingClientRect().height || 1;
}

/** Returns how many rows have scrolled out of view. */
export function findFirstRow(): number {
  return Math.floor((findGrid()?.scrollTop ?? 0) / measureRowHeight());
}

export function findOpenCell(): HTMLAnchorElement | null {
  const query = new URLSearchParams(location.search);
  const cells = [...findCellsOfItem(query.get('item') ?? '')];
  return (
    cells.find(({ search }) => new URLSearchParams(search).get('question') === query.get('question')) ??
    cells[0] ??
    null
  );
}

/** Finds the cell that has taken the place of one whose row was replaced. */
export function findSameCell(gone: Element): HTMLElement | undefined {
  const row = gone.parentElement;
  return row?.dataset.item ? findCellsOfItem(row.dataset.item)[[...row.children].indexOf(gone) - 1] : undefined;
}

function findCellsOfItem(item: string): NodeListOf<HTMLAnchorElement> {
  return document.querySelectorAll(`#grid [data-item="${CSS.escape(item)}"] > a`);
}

/** Marks the cell whose panel is open. One cell is the grid's only stop for the Tab key. */
export function markOpenCell(): void {
  for (const cell of document.querySelectorAll<HTMLElement>('#grid :is([aria-selected], [tabindex="0"])')) {
    cell.ariaSelected = null;
    cell.tabIndex = -1;
  }
  const open = findOpenCell();
  if (open) open.ariaSelected = 'true';
  const stop = open ?? document.querySelector<HTMLElement>('#grid [role=gridcell]');
  if (stop) stop.tabIndex = 0;
}
