import type { History } from '../charts/history.ts';
import { EvidenceLoader } from '../evidence/evidence.ts';
import { drawSourcePage, type PageAddress } from '../evidence/pages.ts';
import type { StoredRun } from '../stored-run.ts';
import type { Citations, ClaimControlRenderer } from './citations.ts';
import { type EvidenceOptions, renderEvidence } from './evidence.ts';
import { renderHistorySection } from './history-chart.ts';
import { type Html, html } from './markup.ts';

/** The picture of a page takes about 300 kB, so a file that is meant to be mailed cannot hold them all. */
const MAX_PAGES = 40;
const PAGE_SCALE = 1.5;

/** The panels of evidence in the exported file. They are popovers, which need no script. */
export class Popovers {
  readonly #ids = new Set<string>();
  readonly #pages = new Map<string, PageAddress>();

  readonly renderButton: ClaimControlRenderer = (id, kind, content) => {
    this.#ids.add(id);
    return html`<button type="button" class="${kind}" popovertarget="${id}">${content}</button>`;
  };

  /** Renders a panel for each button so far. `styles` holds the pictures of their pages, each of them once. */
  async render(
    run: StoredRun,
    { citations, history }: { citations: Citations; history: History },
  ): Promise<{ panels: Html[]; styles: string }> {
    const loader = new EvidenceLoader(run, { maxPages: MAX_PAGES });
    const numbers = new Map([...citations.numbers].map(([claim, number]) => [claim.id, number]));
    const options: EvidenceOptions = {
      isPopover: true,
      renderInput: ({ opens }, content) => (opens ? this.renderButton(opens, 'figure', content) : content),
      renderPageImage: (page) => this.#renderPageImage(page),
    };
    const panels: Html[] = [];
    // A calculation adds its inputs to the set while the set is being read.
    for (const id of this.#ids) {
      const evidence = await loader.load(id);
      const cell = evidence.claim?.fromRun ? undefined : evidence.claim?.cell;
      panels.push(html`<aside class="panel" id="${id}" popover aria-label="Evidence: ${evidence.title}">
        <header>
          <h3>${numbers.has(id) && html`<span class="number">${numbers.get(id)}</span> `}${evidence.title}</h3>
          <button type="button" class="close" popovertarget="${id}" popovertargetaction="hide" aria-label="Close"></button>
        </header>
        ${renderEvidence(evidence, options)}
        ${cell && renderHistorySection(history(cell))}
      </aside>`);
    }

    let styles = '';
    for (const [name, page] of this.#pages) {
      const png = await drawSourcePage(run.store, page, PAGE_SCALE);
      if (png) styles += `\n.${name} { background-image: url(data:image/png;base64,${png.toString('base64')}) }`;
    }
    return { panels, styles };
  }

  #renderPageImage(page: PageAddress): Html {
    const name = `page-${page.hash.slice(0, 16)}-${page.number}`;
    this.#pages.set(name, page);
    return html`<span class="picture ${name}" role="img" aria-label="Page ${page.number}"></span>`;
  }
}
