import { randomBytes, randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { LRUCache } from 'lru-cache';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { type StoreOptions, withStore } from '../journal/open-store.ts';
import { findRun, listRuns } from '../journal/runs.ts';
import type { Store } from '../journal/store.ts';
import { drawSourcePage } from '../report/evidence/pages.ts';
import { EXPORTERS } from '../report/export.ts';
import { html } from '../report/html/markup.ts';
import { loadSharedStyles } from '../report/html/styles.ts';
import { guard, guardWrite, refuseWrite } from './guard.ts';
import { formatRunUrl, type Tab } from './links.ts';
import { LiveRun } from './live-run.ts';
import { type Page, renderEmptyState, renderPage } from './page.ts';
import { resolveBoundary } from './pages/boundary.ts';
import { buildComparePage, findRunToCompare } from './pages/compare.ts';
import { findNextCellUrl } from './pages/grid.ts';
import { ROWS_IN_BLOCK } from './pages/grid-table.ts';
import { buildRunPage, listTabs } from './pages/run.ts';
import { buildRunsPage } from './pages/runs.ts';
import { settleFromForm } from './settle.ts';

const STYLESHEETS = [
  'viewer.css',
  ...['runs', 'run', 'grid', 'cell', 'timeline', 'costs', 'boundary', 'compare'].map((page) => `pages/${page}.css`),
];

/** A page from before a restart is never up to date: the viewer has a new token, and may have another store. */
const PROCESS_ID = randomUUID();

const MAX_FORM_BYTES = 100_000;
const PAGE_SCALE = 2.25;

export interface ViewerOptions extends StoreOptions {
  /** Turns off confirming and correcting. */
  readOnly?: boolean;
}

export function createRoutes({ readOnly, ...storeOptions }: ViewerOptions): Hono {
  const token = readOnly ? undefined : randomBytes(24).toString('base64url');
  const liveRuns = new LRUCache<string, LiveRun>({ max: 4, memoMethod: (id) => new LiveRun(id) });
  const pictures = new LRUCache<string, Buffer>({ max: 40 });
  const withOpenStore =
    (answer: (context: Context, store: Store) => Promise<Response>) =>
    (context: Context): Promise<Response> =>
      withStore(storeOptions, (store) => answer(context, store));
  const withRun = (answer: (context: Context, store: Store, run: LiveRun) => Promise<Response>) =>
    withOpenStore(async (context, store) => {
      const run = liveRuns.memo(await findRun(store, context.req.param('run')));
      return run.read(store, () => answer(context, store, run));
    });

  return new Hono()
    .use(guard)
    .get('/assets/viewer.css', async (context) => {
      const styles = [await loadSharedStyles(), ...(await Promise.all(STYLESHEETS.map(readAsset)))];
      return context.body(styles.join('\n'), 200, { 'Content-Type': 'text/css; charset=utf-8' });
    })
    .get('/assets/:script{[a-z-]+\\.js}', async (context) => {
      const script = await readAsset(`browser/${context.req.param('script')}`);
      return context.body(script, 200, { 'Content-Type': 'text/javascript; charset=utf-8' });
    })
    .get(
      '/',
      withOpenStore(async (context, store) => sendPage(context, buildRunsPage(await listRuns(store)))),
    )
    .get(
      '/compare',
      withOpenStore(async (context, store) => {
        const listings = await listRuns(store);
        const { a, b } = context.req.query();
        const second = await findRun(store, b);
        const first = a ? await findRun(store, a) : findRunToCompare(listings, second);
        const runs = [liveRuns.memo(first), liveRuns.memo(second)] as const;
        for (const run of runs) await run.read(store, async () => {});
        const version = [...runs.map((run) => `${run.record.id} ${run.version}`), listings.length].join();
        return (
          respondIfUnchanged(context, version) ??
          sendPage(context, {
            ...(await buildComparePage(store, runs, { listings, query: context.req.query() })),
            version,
          })
        );
      }),
    )
    .get(
      '/runs/:run',
      withRun(async (context, store, run) => {
        const query = context.req.query();
        const isAboutTree = query.boundary || query.only || query.hide;
        const [tab] = isAboutTree ? (['tree'] as const) : await listTabs(store, run);
        return context.redirect(formatRunUrl(run.record.id, tab, query));
      }),
    )
    .get(
      '/runs/:run/:tab{(?:grid|tree|timeline|report|costs)}',
      withRun(async (context, store, run) => {
        const [tab, query] = [context.req.param('tab') as Tab, context.req.query()];
        // A name such as "latest" will mean another run later, so it redirects to a URL that is safe to share. An item's
        // name redirects to its boundary's id, by which the row is marked.
        const boundary = query.boundary && (await resolveBoundary(store, run, query.boundary));
        if (context.req.param('run') !== run.record.id || boundary !== query.boundary)
          return context.redirect(formatRunUrl(run.record.id, tab, { ...query, boundary }));
        if (tab === 'grid' && query.go) return context.redirect(await findNextCellUrl({ store, run, query }));
        const firstRow = Math.max(0, Number(context.req.header('First-Row')) || 0);
        // The grid also depends on how far it is scrolled.
        const state = tab === 'grid' ? `-${Math.floor(firstRow / ROWS_IN_BLOCK)}` : '';
        // A running run has no version, because its clock advances even when its journal does not change.
        const version = run.record.status === 'running' ? undefined : run.version + state;
        return (
          respondIfUnchanged(context, version) ??
          sendPage(context, { ...(await buildRunPage({ store, run, tab, query, firstRow, token })), version })
        );
      }),
    )
    .get(
      '/runs/:run/export/:format{(?:html|md|csv|xlsx|docx)}',
      withRun(async (context, store, run) => {
        const format = context.req.param('format') as keyof typeof EXPORTERS;
        return context.body(await EXPORTERS[format](await run.loadStoredRun(store)), 200, {
          'Content-Type': 'application/octet-stream',
          'Content-Disposition': `attachment; filename="brief-${encodeURIComponent(run.record.id)}.${format}"`,
        });
      }),
    )
    .get(
      '/pages/:hash{[0-9a-f]{64}}/:number{[0-9]+}',
      withOpenStore(async (context, store) => {
        const { hash = '', number } = context.req.param();
        const png =
          pictures.get(context.req.path) ?? (await drawSourcePage(store, { hash, number: Number(number) }, PAGE_SCALE));
        if (!png) throw new BrieftreeError('not-found', 'The store has no such page.');
        pictures.set(context.req.path, png);
        return context.body(new Uint8Array(png), 200, { 'Content-Type': 'image/png' });
      }),
    )
    .post(
      '/runs/:run/grid',
      bodyLimit({ maxSize: MAX_FORM_BYTES, onError: (context) => context.text('That is too long to save.', 413) }),
      guardWrite(token),
      withRun(settleFromForm),
    )
    .notFound((context) =>
      context.req.method === 'GET' || context.req.method === 'HEAD'
        ? sendPage(context, buildErrorPage('Not found', 'There is no page at this address.'), 404)
        : refuseWrite(context),
    )
    .onError((error, context) =>
      error instanceof BrieftreeError && error.code === 'not-found'
        ? sendPage(context, buildErrorPage('Not found', error.message), 404)
        : sendPage(context, buildErrorPage('This cannot be shown', getErrorMessage(error)), 500),
    );
}

function readAsset(name: string): Promise<string> {
  return readFile(new URL(name, import.meta.url), 'utf8');
}

function respondIfUnchanged(context: Context, version: string | undefined): Response | undefined {
  const isHeld = version !== undefined && context.req.header('Held-Version') === `${PROCESS_ID} ${version}`;
  return isHeld ? context.body(null, 204) : undefined;
}

function sendPage(context: Context, page: Page, status: 200 | 404 | 500 = 200): Response {
  const version = page.version && `${PROCESS_ID} ${page.version}`;
  return context.html(renderPage({ ...page, version }, new Set(context.req.header('Held-Parts')?.split(' '))), status);
}

function buildErrorPage(title: string, message: string): Page {
  const words = message.split('`').map((piece, i) => (i % 2 === 0 ? piece : html`<code>${piece}</code>`));
  return { title, kind: 'problem', main: [renderEmptyState(title, html`${words}<br><a href="/">See all runs</a>`)] };
}
