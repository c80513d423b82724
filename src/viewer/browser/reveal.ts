import { getRegion } from './show.ts';

const MARGIN = 40;
const MAX_HEIGHT_REVEALED = 120;

/** Scrolls the panel to its start, and each passage and page in it to the place that is marked there. */
export function revealEvidence(): void {
  const panel = getRegion('panel');
  panel.scrollTo(0, 0);
  scrollToMarks(panel);
  const mark = panel.querySelector('[data-target]')?.getBoundingClientRect();
  // A cell's actions cover the foot of the panel.
  const foot = document.getElementById('actions')?.getBoundingClientRect().top ?? innerHeight;
  if (mark) panel.scrollTop = mark.top + Math.min(mark.height, MAX_HEIGHT_REVEALED) + MARGIN - foot;
}

export function scrollToMarks(root: Element): void {
  for (const mark of root.querySelectorAll('[data-target]')) {
    const frame = mark.closest('.passage, .page-frame') as Element;
    const [inner, outer] = [mark.getBoundingClientRect(), frame.getBoundingClientRect()];
    // A figure's headings and scale stand above it, so it goes below the middle.
    frame.scrollTop += inner.top - outer.top - Math.max(0, outer.height - inner.height) * 0.75;
    // A row's label is at its left, so the frame moves sideways no further than it must.
    const hidden = inner.right + MARGIN - outer.right;
    frame.scrollLeft += Math.min(hidden, inner.left - outer.left);
  }
}
