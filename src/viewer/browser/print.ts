import { findGrid } from './cells.ts';

/**
 * The grid holds only the rows and columns that fit the screen, so on paper the brief stands in for it. The request is
 * synchronous, because a browser prints as soon as this event has been handled.
 */
export function onBeforePrint(): void {
  if (!findGrid()) return;
  const request = new XMLHttpRequest();
  request.open('GET', 'report', false);
  try {
    request.send();
  } catch {
    return; // The viewer has stopped, and the page is printed as it is.
  }
  const brief = new DOMParser().parseFromString(request.responseText, 'text/html').querySelector('#main.brief');
  if (!brief) return;
  brief.id = 'printed';
  document.body.append(brief);
  addEventListener('afterprint', () => brief.remove(), { once: true });
}
