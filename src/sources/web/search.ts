import { isIP } from 'node:net';
import { DomUtils, parseDocument } from 'htmlparser2';
import { getErrorMessage } from '../../boundary/errors.ts';
import { parseLoosely } from '../../boundary/json.ts';
import { clip } from '../document.ts';
import { callApi, type DownloadOptions } from './download.ts';
import { mayReach } from './reach.ts';
import type { SearchEngine, WebResult } from './search-engines.ts';

const MAX_TITLE = 150;
const MAX_SNIPPET = 300;

/**
 * Asks a search engine once, and returns its best pages first. `reach` says which pages may be fetched. The engine
 * itself may have any address, because the user set it.
 */
export async function searchWeb(engine: SearchEngine, query: string, options: DownloadOptions): Promise<WebResult[]> {
  const { url, ...request } = engine.buildRequest(query);
  const fail = (problem: string): never => {
    options.signal?.throwIfAborted();
    throw new Error(`Cannot search with ${engine.name}: ${problem}`);
  };
  const body = await callApi(url, request, { ...options, reach: 'any' }).catch((error) => fail(getErrorMessage(error)));
  const parsed = parseLoosely(body.toString());
  const results = engine.Reply.safeParse('value' in parsed && parsed.value).data;
  if (!results) return fail(`the reply is not a list of results. ${request.advice}`);

  const pages = new Map<string, WebResult>();
  for (const { url: address, title, snippet, date } of results) {
    const page = URL.canParse(address) ? Object.assign(new URL(address), { hash: '' }) : undefined;
    if (!page || pages.has(page.href) || !mayBeFetched(page, options)) continue;
    const words = { title: toPlainText(title, MAX_TITLE), snippet: toPlainText(snippet, MAX_SNIPPET) };
    pages.set(page.href, { url: page.href, ...words, date: date?.match(/^\d{4}-\d\d-\d\d/)?.[0] });
  }
  return [...pages.values()];
}

/** A host's name is not looked up here. The download checks the address that it leads to. */
function mayBeFetched(url: URL, { reach }: DownloadOptions): boolean {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  return /^https?:$/.test(url.protocol) && (!isIP(host) || mayReach(url, host, reach));
}

function toPlainText(html: string, length: number): string {
  return clip(DomUtils.textContent(parseDocument(html)).replace(/\s+/g, ' ').trim(), length);
}
