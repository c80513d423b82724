import { foldName } from '../boundary/scope.ts';
import type { ToolOutput, Transcript } from '../boundary/transcript.ts';
import { loadFollowedRun } from '../cells/followed-run.ts';
import { buildTable } from '../cells/table.ts';
import { loadTrees } from '../journal/results.ts';
import { formatClaimLine } from '../prompts/child-results.ts';
import { describeTranscript } from '../prompts/compact.ts';
import { takeFittingLines } from '../prompts/lists.ts';
import { formatCutMark } from '../prompts/notices.ts';
import { truncateToTokens } from '../prompts/sections.ts';
import { fetchPage, outline, read, search } from './reading-tools.ts';
import type { RuntimeTool } from './runtime.ts';
import { webSearch } from './web-search.ts';

const recall: RuntimeTool = {
  async run(query: { item?: string; question?: string; text?: string; skip?: number }, call) {
    const { journal, setup } = call.runtime;
    const previous = call.task.state ? [(await journal.get(call.task.state)).result] : [];
    const is = (wanted: string | undefined, value: string | null): boolean =>
      !wanted || foldName(wanted) === foldName(value ?? '');
    const words = foldName(query.text ?? '').split(/\s+/);
    const { claims } = setup.followUp
      ? (await loadFollowedRun(journal, setup.followUp)).table
      : buildTable(await loadTrees(journal, [...previous, ...call.below]), setup.questions);
    const lines = [...claims.values()]
      .filter((claim) => is(query.item, claim.item) && is(query.question, claim.question))
      .map((claim) => formatClaimLine(claim, call.task.brief.contract))
      .filter((line) => words.every((word) => foldName(line).includes(word)));
    if (lines.length === 0) return { text: 'No claim matches.' };

    const page = takeFittingLines(lines.slice(query.skip ?? 0), call.tokens);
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
  Object.entries({ search, read, outline, fetch: fetchPage, web_search: webSearch, recall, read_result: readResult }),
);
