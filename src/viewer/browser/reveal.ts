import { getRegion } from './show.ts';

/** Scrolls the panel to its start, and then each passage and page in it to the place that is marked there. */
export function revealEvidence(): void {
  const panel = getRegion('panel');
  panel.scrollTo(0, 0);
  const marks = [...panel.querySelectorAll('.target')];
  for (const mark of marks) {
    const frame = mark.closest('.passage, .page-frame');
    if (!frame) continue;
    const [inner, outer] = [mark.getBoundingClientRect(), frame.getBoundingClientRect()];
    frame.scrollTop += inner.top - outer.top - Math.max(0, outer.height - inner.height) / 2;
    // A table keeps its labels at the left, so its cell goes to the right.
    if (inner.right > outer.right || inner.left < outer.left) frame.scrollLeft += inner.right - outer.right + 32;
  }
  marks[0]?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}
