import { type Block, clip } from '../document.ts';

export interface Bookmark {
  title: string;
  /** The depth in the outline, from 1. */
  level: number;
  page: number;
  /** How far down the page it points, from 0 to 1. */
  top: number;
}

const MAX_TITLE = 150;

/** Makes a heading of each paragraph that a bookmark names. Any other bookmark is the section up to the next heading. */
export function applyBookmarks(blocks: Block[], bookmarks: Bookmark[]): void {
  if (bookmarks.length === 0) return;
  const identify = (page: number | undefined, text: string): string =>
    `${page} ${text.toLowerCase().replace(/^[\d. ]+|[^\p{L}\p{N}]/gu, '')}`;
  const unprinted = new Map(bookmarks.map((bookmark) => [identify(bookmark.page, bookmark.title), bookmark]));
  for (const block of blocks) {
    if (block.kind !== 'paragraph' || block.text.length > MAX_TITLE) continue;
    const key = identify(block.location?.page, block.text);
    const bookmark = unprinted.get(key);
    if (bookmark) block.level ??= bookmark.level;
    unprinted.delete(key);
  }

  const pending = [...unprinted.values()].sort((a, b) => b.page - a.page || b.top - a.top);
  let section: string | undefined;
  for (const block of blocks) {
    const page = block.location?.page ?? 0;
    const box =
      block.kind === 'table' ? block.origins?.at(-1)?.box : block.kind === 'paragraph' ? block.box : undefined;
    const isReached = (next?: Bookmark): boolean =>
      next !== undefined && (next.page < page || (next.page === page && next.top < (box?.[3] ?? 1)));
    while (isReached(pending.at(-1))) section = pending.pop()?.title;
    if (block.kind === 'paragraph' && block.level) section = undefined;
    if (section) block.location = { ...block.location, section: clip(section, MAX_TITLE) };
  }
}
