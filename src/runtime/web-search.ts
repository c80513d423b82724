import { findForbiddingConstraint } from '../claims/constraints.ts';
import { takeFittingLines } from '../prompts/lists.ts';
import { renderSection } from '../prompts/sections.ts';
import type { WebResult } from '../sources/web/search-engines.ts';
import { getStopSignal, type RuntimeTool, type RuntimeToolContext } from './runtime.ts';

const SHOWN_RESULTS = 8;

/** Finds pages to fetch. It shows no passage, so nothing in its output can be cited. */
export const webSearch: RuntimeTool = {
  async run({ query }: { query: string }, call) {
    if (!query.trim()) throw new Error('Give a `query`.');
    const found = await call.runtime.webSearches.search(query, getStopSignal(call));
    const allowed = found.filter((result) => mayBeCited(result, call));
    const sections = allowed
      .slice(0, SHOWN_RESULTS)
      .map(({ url, title, snippet, date }) =>
        renderSection({ tag: 'result', attributes: { url, title, ...(date && { date }) }, text: snippet }),
      );
    const forbidden = found.length - allowed.length;
    const notes = [
      sections.length > 0 ? 'Fetch a page before you cite it.' : 'No page was found. Try other words.',
      ...(forbidden > 0 ? [`Pages left out because your constraints forbid them: ${forbidden}.`] : []),
    ];
    return { text: [...takeFittingLines(sections, call.tokens), notes.join(' ')].join('\n\n') };
  },
};

/** A constraint may hold for only some questions, so a page stays if any question may cite it. */
function mayBeCited({ url }: WebResult, { task: { brief } }: RuntimeToolContext): boolean {
  const { contract, constraints } = brief;
  const questions = contract.kind === 'findings' ? contract.questions.map(({ id }) => id) : [null];
  return questions.some((id) => !findForbiddingConstraint({ url }, constraints, id));
}
