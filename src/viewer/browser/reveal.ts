import { getRegion } from './show.ts';

/** Scrolls the panel to its start, and each passage and page in it to the place that is marked there. */
export function revealEvidence(): void {
  const panel = getRegion('panel');
  panel.scrollTo(0, 0);
  scrollToMarks(panel);
  panel.querySelector('[data-target]')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

export function scrollToMarks(root: Element): void {
  for (const mark of root.querySelectorAll('[data-target]')) {
    const frame = mark.closest('.passage, .page-frame') as Element;
    const [inner, outer] = [mark.getBoundingClientRect(), frame.getBoundingClientRect()];
    // A figure's headings and scale stand above it, so it goes below the middle.
    frame.scrollTop += inner.top - outer.top - Math.max(0, outer.height - inner.height) * 0.7;
    // A row's label is at its left, so the frame moves sideways no further than it must.
    const hidden = inner.right + 40 - outer.right;
    frame.scrollLeft += Math.min(hidden, inner.left - outer.left);
  }
}
