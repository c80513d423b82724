import { onGridKey } from './grid.ts';
import { findCursor, isInView } from './place.ts';

const STEP_BY_KEY: Record<string, number> = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 };

/** Handles keyboard shortcuts. A control declares its shortcut in its `data-key` attribute. */
export function onKey(event: KeyboardEvent): void {
  const { key, target } = event;
  if (onGridKey(event)) return;
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement)) return;
  if (key === 'Escape' && document.querySelector(':popover-open')) return;
  if (target.matches('input:not([type=checkbox]), select')) {
    if (key === 'ArrowDown' && target.matches('[type=search]')) moveFocus(event, target, 1);
    return;
  }
  const step = STEP_BY_KEY[key];
  // The arrow keys move between rows only while a row has the focus. Elsewhere they scroll as usual.
  if (step && (key.length === 1 || target.matches('#main [data-row]'))) {
    moveFocus(event, target, step);
    return;
  }
  const control = document.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches('input')) control.focus();
  else control.click();
}

function moveFocus(event: KeyboardEvent, from: HTMLElement, step: number): void {
  event.preventDefault();
  const rows = [...document.querySelectorAll<HTMLElement>('#main [data-row]')];
  const cursor = from.matches('input') ? undefined : findCursor();
  // The cursor may be on a link that is no row, such as a note.
  const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const isBeyond = (row: HTMLElement): boolean => Boolean((cursor?.compareDocumentPosition(row) ?? 0) & side);
  const at = cursor ? rows.indexOf(cursor) : -1;
  const findNearest = (): HTMLElement | undefined =>
    cursor ? (step > 0 ? rows : rows.toReversed()).find(isBeyond) : (rows.find(isInView) ?? rows[0]);
  const next = at < 0 ? findNearest() : rows[at + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: 'nearest' });
}
