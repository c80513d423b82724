import { foldName } from '../boundary/scope.ts';
import type { ToolOutput } from '../boundary/transcript.ts';
import { collectShownPassages, loadTranscript } from '../journal/transcripts.ts';
import { pageOutline } from '../prompts/outline.ts';
import { fitPassages, getSearchScope, listPassages } from '../prompts/passages.ts';
import { DEFAULT_TOP } from '../prompts/runtime-tool-definitions.ts';
import { renderSection } from '../prompts/sections.ts';
import { interleave } from '../retrieval/interleave.ts';
import { buildOutline } from '../retrieval/outline.ts';
import type { LocatedPassage, StoredSource } from '../retrieval/source-library.ts';
import { getSourceUri } from '../sources/uri.ts';
import { suggest } from '../text/suggestions.ts';
import { createVectorSource } from './embeddings.ts';
import { getStopSignal, type RuntimeTool, type RuntimeToolContext } from './runtime.ts';

const PAGE_PASSAGES = 12;
const MAX_TOP = 50;

interface SearchInput {
  query?: string;
  queries?: string[];
  source?: string;
  top?: number;
}

export const search: RuntimeTool = {
  async run({ query, queries = [], source, top }: SearchInput, call) {
    const wanted = query ? [query, ...queries] : queries;
    if (wanted.length === 0) throw new Error('Give `query` or `queries`.');
    const stored = await loadReadableSources(call, source);
    const options = {
      top: Math.min(top || DEFAULT_TOP, MAX_TOP),
      scope: getSearchScope(call.task),
      vectors: createVectorSource(call),
    };
    const rankings: LocatedPassage[][] = [];
    for (const words of wanted) rankings.push(await call.runtime.library.search(stored, words, options));
    const found = interleave(rankings.map((ranking) => ranking.slice(0, options.top)));
    return found.length > 0 ? renderPassages(found, call) : { text: 'No passage matches. Try other words.' };
  },
};

interface ReadInput {
  passage?: string;
  around?: number;
  page?: number;
  section?: string;
  source?: string;
  skip?: number;
}

export const read: RuntimeTool = {
  async run({ passage, around = 1, page, section, source, skip = 0 }: ReadInput, call) {
    if (passage) return readAround(passage, around, call);
    const stored = await loadReadableSources(call, source);
    const parts = section ? findSection(stored, section, page) : findPage(stored, page);
    if (parts.length > 1) {
      const names = parts.slice(0, 10).flatMap(([first]) => (first ? getSourceUri(first.source) : []));
      throw new Error(`${parts.length} of your sources have that. Give \`source\`, such as: ${names.join(', ')}.`);
    }
    const all = parts.flat();
    return renderPassages(all.slice(skip, skip + PAGE_PASSAGES), call, all.length);
  },
};

export const outline: RuntimeTool = {
  async run({ source, skip = 0 }: { source?: string; skip?: number }, call) {
    const sources = (await loadReadableSources(call, source)).map((stored) => stored.source);
    if (sources.length === 0) return { text: 'You have no sources.' };
    return { text: renderSection(pageOutline(sources, { skip, tokens: call.tokens })) };
  },
};

export const fetchPage: RuntimeTool = {
  async run({ url, query, skip = 0 }: { url: string; query?: string; skip?: number }, call) {
    const { library } = call.runtime;
    const reading = await library.fetch(url.trim(), getStopSignal(call));
    if ('error' in reading) throw new Error(reading.error);
    const stored = await library.load([reading.ref]);
    const all = listPassages(stored);
    const best = query && all.length > PAGE_PASSAGES ? await library.search(stored, query, { top: DEFAULT_TOP }) : [];
    const output = renderPassages(best.length > 0 ? best : all.slice(skip, skip + PAGE_PASSAGES), call, all.length);
    // The page is recorded even when no passage was shown, so that `reuse` checks whether it has changed.
    return output.shown?.length ? output : { ...output, shown: [{ source: reading.ref, passages: [] }] };
  },
};

async function readAround(passage: string, around: number, call: RuntimeToolContext): Promise<ToolOutput> {
  for (const stored of await loadReadableSources(call)) {
    const at = stored.source.passages.findIndex(({ id }) => id === passage.trim());
    if (at < 0) continue;
    const listNeighbours = (reach: number): LocatedPassage[] =>
      listPassages([stored]).slice(Math.max(0, at - reach), at + reach + 1);
    let reach = Math.min(around, PAGE_PASSAGES);
    while (reach > 0 && fitPassages(listNeighbours(reach), call.tokens).sections.length < listNeighbours(reach).length)
      reach--;
    return renderPassages(listNeighbours(reach), call);
  }
  throw new Error(`There is no passage "${passage}" in your sources.`);
}

/** The passages of a page or slide, in one list for each source that has it. */
function findPage(stored: StoredSource[], page: number | undefined): LocatedPassage[][] {
  if (page === undefined) throw new Error('Give `passage`, `page` or `section`.');
  const parts = stored
    .map((one) =>
      listPassages([one]).filter(({ passage: { location } }) => (location?.page ?? location?.slide) === page),
    )
    .filter((part) => part.length > 0);
  if (parts.length === 0) throw new Error(`There is no text on a page ${page} in your sources.`);
  return parts;
}

/**
 * The passages under a title of the outline, in one list for each source that has it. Part of a title will do where no
 * title is equal, and `page` chooses between titles that are the same.
 */
function findSection(stored: StoredSource[], section: string, page: number | undefined): LocatedPassage[][] {
  const wanted = foldName(section);
  const entries = stored.flatMap((one) => buildOutline(one.source).map((entry) => ({ one, ...entry })));
  const equal = entries.filter(({ title }) => foldName(title) === wanted);
  const named = equal.length > 0 ? equal : entries.filter(({ title }) => foldName(title).includes(wanted));
  if (named.length === 0) throw new Error(`There is no section "${section}" in your sources. Try outline or search.`);
  const onPage = named.filter(({ location }) => page !== undefined && (location.page ?? location.slide) === page);
  const chosen = onPage.length > 0 ? onPage : named;
  return [...new Set(chosen.map(({ one }) => one))].map((source) =>
    listPassages([source]).filter((_, i) =>
      chosen.some(({ one, start, end }) => one === source && start <= i && i < end),
    ),
  );
}

/** Loads the agent's own sources and those that its tools have stored, or only the one that `name` means. */
async function loadReadableSources(call: RuntimeToolContext, name?: string): Promise<StoredSource[]> {
  const { library, journal, setup } = call.runtime;
  const { stored } = await library.loadForScope(setup.followUp?.items ?? call.task.brief.scope, getStopSignal(call));
  const shown = await collectShownPassages(journal, (await loadTranscript(journal, call.transcript)).entries);
  const fetched = shown.map(({ source }) => source).filter((ref) => !stored.some((one) => one.ref === ref));
  const all = [...stored, ...(await library.load(fetched))];
  if (!name) return all;

  const listNames = ({ source }: StoredSource): string[] => [getSourceUri(source), source.name];
  const equal = all.filter((one) => listNames(one).includes(name));
  const named = equal.length > 0 ? equal : all.filter((one) => listNames(one).some((own) => own.endsWith(`/${name}`)));
  if (named.length > 0) return named;
  const uris = all.map(({ source }) => getSourceUri(source));
  throw new Error(`You have no source "${name}". ${suggest(name, uris)}`);
}

function renderPassages(located: LocatedPassage[], call: RuntimeToolContext, total = located.length): ToolOutput {
  const { sections, shown } = fitPassages(located, call.tokens);
  const mark = sections.length < total ? [`[cut: ${sections.length} of ${total} passages shown]`] : [];
  return { text: [...sections.map(renderSection), ...mark].join('\n\n'), shown };
}
