import type { Ref } from '../boundary/json.ts';
import type { Result } from '../boundary/outcome.ts';
import { foldName } from '../boundary/scope.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import type { ToolOutput, Transcript } from '../boundary/transcript.ts';
import { indexClaims, loadTrees } from '../journal/results.ts';
import { collectShownPassages, loadTranscript } from '../journal/transcripts.ts';
import { formatClaimLine } from '../prompts/child-results.ts';
import { describeTranscript } from '../prompts/compact.ts';
import { formatCutMark } from '../prompts/notices.ts';
import { fitPassages, listPassages } from '../prompts/passages.ts';
import { DEFAULT_TOP } from '../prompts/runtime-tool-definitions.ts';
import { renderSection, truncateToTokens } from '../prompts/sections.ts';
import type { LocatedPassage, StoredSource } from '../retrieval/source-library.ts';
import { getStopSignal, type StepContext } from './runtime.ts';

export interface RuntimeToolContext extends StepContext {
  transcript: Ref<Transcript>;
  below: Ref<Result>[];
  /** The most tokens that the tool's output may take. */
  tokens: number;
}

interface RuntimeTool {
  /** `input` has already passed the tool's schema. The message of a thrown error goes to the model. */
  run(input: never, call: RuntimeToolContext): Promise<ToolOutput>;
}

const PAGE_PASSAGES = 12;

const search: RuntimeTool = {
  async run({ query, top }: { query: string; top?: number }, call) {
    const found = call.runtime.library.search(await loadReadableSources(call), query, {
      top: Math.min(top || DEFAULT_TOP, 50),
    });
    return found.length > 0 ? renderPassages(found, call) : { text: 'No passage matches. Try other words.' };
  },
};

const read: RuntimeTool = {
  async run({ passage, around = 1 }: { passage: string; around?: number }, call) {
    for (const stored of await loadReadableSources(call)) {
      const at = stored.source.passages.findIndex(({ id }) => id === passage.trim());
      if (at < 0) continue;
      const listNeighbours = (reach: number): LocatedPassage[] =>
        listPassages([stored]).slice(Math.max(0, at - reach), at + reach + 1);
      let reach = Math.min(around, PAGE_PASSAGES);
      while (
        reach > 0 &&
        fitPassages(listNeighbours(reach), call.tokens).sections.length < listNeighbours(reach).length
      )
        reach--;
      return renderPassages(listNeighbours(reach), call);
    }
    throw new Error(`There is no passage "${passage}" in your sources.`);
  },
};

const fetchPage: RuntimeTool = {
  async run({ url, query, skip = 0 }: { url: string; query?: string; skip?: number }, call) {
    const { library } = call.runtime;
    const reading = await library.fetch(url.trim(), getStopSignal(call));
    if ('error' in reading) throw new Error(reading.error);
    const stored = await library.load([reading.ref]);
    const all = listPassages(stored);
    const best = query && all.length > PAGE_PASSAGES ? library.search(stored, query, { top: DEFAULT_TOP }) : [];
    const output = renderPassages(best.length > 0 ? best : all.slice(skip, skip + PAGE_PASSAGES), call, all.length);
    // The page is recorded even when no passage was shown, so that `reuse` checks whether it has changed.
    return output.shown?.length ? output : { ...output, shown: [{ source: reading.ref, passages: [] }] };
  },
};

const recall: RuntimeTool = {
  async run(query: { item?: string; question?: string; text?: string; skip?: number }, call) {
    const { journal } = call.runtime;
    const previous = call.task.state ? [(await journal.get(call.task.state)).result] : [];
    const is = (wanted: string | undefined, value: string | null): boolean =>
      !wanted || foldName(wanted) === foldName(value ?? '');
    const words = foldName(query.text ?? '').split(/\s+/);
    const lines = [...indexClaims(await loadTrees(journal, [...previous, ...call.below])).values()]
      .filter((claim) => is(query.item, claim.item) && is(query.question, claim.question))
      .map((claim) => formatClaimLine(claim, call.task.brief.contract))
      .filter((line) => words.every((word) => foldName(line).includes(word)));
    if (lines.length === 0) return { text: 'No claim matches.' };

    let left = call.tokens;
    const page = lines.slice(query.skip ?? 0).filter((line, i) => {
      left -= estimateTokens(line) + 1;
      return left >= 0 || i === 0;
    });
    const mark =
      page.length < lines.length ? [`[cut: ${page.length} of ${lines.length} claims shown; filter, or use skip]`] : [];
    return { text: [...page, ...mark].join('\n') };
  },
};

const readResult: RuntimeTool = {
  async run({ ref, offset = 0 }: { ref: string; offset?: number }, call) {
    const { journal } = call.runtime;
    const stored = await journal.find<Partial<ToolOutput & Transcript>>(ref.trim());
    const whole = stored?.entries ? await describeTranscript(journal, ref.trim()) : stored?.text;
    if (typeof whole !== 'string') throw new Error(`There is no result "${ref}".`);
    const page = truncateToTokens(whole.slice(offset), call.tokens);
    const end = offset + page.length;
    return { text: end < whole.length ? `${page}\n${formatCutMark(end, whole.length, ref)}` : page };
  },
};

/**
 * The tools that read the run's own sources and results. They have no side effects, and fit their output to the window.
 */
export const RUNTIME_TOOLS: ReadonlyMap<string, RuntimeTool> = new Map(
  Object.entries({ search, read, fetch: fetchPage, recall, read_result: readResult }),
);

async function loadReadableSources(call: RuntimeToolContext): Promise<StoredSource[]> {
  const { library, journal } = call.runtime;
  const { stored } = await library.loadForScope(call.task.brief.scope, getStopSignal(call));
  const shown = await collectShownPassages(journal, (await loadTranscript(journal, call.transcript)).entries);
  const fetched = shown.map(({ source }) => source).filter((ref) => !stored.some((one) => one.ref === ref));
  return [...stored, ...(await library.load(fetched))];
}

function renderPassages(located: LocatedPassage[], call: RuntimeToolContext, total = located.length): ToolOutput {
  const { sections, shown } = fitPassages(located, call.tokens);
  const mark = sections.length < total ? [`[cut: ${sections.length} of ${total} passages shown]`] : [];
  return { text: [...sections.map(renderSection), ...mark].join('\n\n'), shown };
}
