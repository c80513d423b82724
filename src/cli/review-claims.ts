import { BrieftreeError } from '../boundary/errors.ts';
import { joinTextParts } from '../boundary/message.ts';
import { type Opinions, type ReviewCase, readOpinions } from '../claims/review.ts';
import { openModel } from '../models/open.ts';
import { Scheduler } from '../models/scheduling/scheduler.ts';
import { buildReviewHead, buildReviewSections } from '../prompts/review.ts';
import { estimateSectionTokens, renderSection } from '../prompts/sections.ts';
import { resolveTokenBounds } from '../runtime/budget/limits.ts';
import { printToStderr } from './output.ts';

const MAX_CASES = 12;
const MAX_TOKENS = 16_000;

/** Opens a model as the reviewer of a file of claims. A call that fails leaves its claims as code judged them. */
export async function openReviewer(id: string): Promise<(cases: ReviewCase[]) => Promise<Opinions>> {
  const model = await openModel(id, { env: process.env, prices: {}, chosen: id, onWarning: warn });
  const { contextTokens, maxOutputTokens, reasoningTokens } = resolveTokenBounds({}, model);
  const scheduler = new Scheduler({});
  const { signal } = new AbortController();
  const bounds = { contextTokens, reasoningTokens, maxOutputTokens: maxOutputTokens + reasoningTokens };

  const reviewGroup = async (cases: ReviewCase[]): Promise<Opinions> => {
    const messages = [{ role: 'user', text: buildReviewSections(cases).map(renderSection).join('\n\n') } as const];
    const answer = await scheduler.run(
      (onBegin) => model.call({ head: buildReviewHead(), messages, ...bounds, signal, onBegin }),
      { signal },
    );
    if (!answer.ok && answer.kind === 'fatal') throw new BrieftreeError('bad-usage', answer.message);
    const opinions = readOpinions(answer.ok ? joinTextParts(answer.parts) : '', cases);
    const unread = Object.values(opinions).filter((opinion) => opinion === null).length;
    if (unread > 0)
      warn(
        `${unread} of the claims were not reviewed. ${answer.ok ? 'The model gave no opinion on them.' : answer.message}`,
      );
    return opinions;
  };
  return async (cases) =>
    Object.assign(
      {},
      ...(await Promise.all(splitIntoCalls(cases, Math.min(MAX_TOKENS, contextTokens / 2)).map(reviewGroup))),
    );
}

function warn(message: string): void {
  printToStderr(`Warning: ${message}`);
}

function splitIntoCalls(cases: ReviewCase[], tokens: number): ReviewCase[][] {
  const groups: ReviewCase[][] = [];
  for (const one of cases) {
    const last = groups.at(-1);
    if (last && last.length < MAX_CASES && estimateSectionTokens(buildReviewSections([...last, one])) <= tokens)
      last.push(one);
    else groups.push([one]);
  }
  return groups;
}
