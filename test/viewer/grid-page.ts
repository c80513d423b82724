import { textsOf, visit } from './browser.ts';
import { viewing } from './runs.ts';

export async function openGrid(where, query = '', options = {}) {
  return visit(`${(await viewing(where)).url}runs/latest/grid${query}`, options);
}

export function itemsOf(page) {
  return textsOf(page, '[role=rowheader] b');
}

export function columnOf(page, number) {
  return textsOf(page, `[data-item] > :nth-child(${number + 1})`);
}

export function cellOf(page, item, question) {
  return page.locator(`[data-item="${item}"] > [href$="question=${question}"]`);
}

/** The item and the question of the cell that has the focus. */
export function focusedCell(page) {
  return page.evaluate(() => {
    const query = new URLSearchParams(document.activeElement.search);
    return `${query.get('item')} ${query.get('question')}`;
  });
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Whether the middle of the open panel's marked place is on the screen, and nothing covers it. */
export function isMarkInView(page) {
  return page.locator(':is(#panel, :popover-open) [data-target]').evaluateAll(([mark]) => {
    const { x = 0, y = 0, width = 0, height = 0 } = mark?.getClientRects()[0] ?? {};
    return document.elementFromPoint(x + width / 2, y + height / 2) === mark;
  });
}
