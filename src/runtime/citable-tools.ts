import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import type { ToolOutput } from '../boundary/transcript.ts';
import { fitPassages, listPassages } from '../prompts/passages.ts';
import { cutText, renderSection } from '../prompts/sections.ts';
import type { CitableResult } from '../sources/tool-result.ts';
import { getStopSignal, type StepContext } from './runtime.ts';

/** Stores a citable tool's result as a source, and shows as many of its first passages as fit. */
export async function showAsSource(context: StepContext, result: CitableResult, tokens: number): Promise<ToolOutput> {
  try {
    const all = listPassages([await context.runtime.library.addToolResult(result, getStopSignal(context))]);
    const { sections, shown } = fitPassages(all, tokens);
    const mark = `[cut: ${sections.length} of ${all.length} passages shown; use search or read for the rest]`;
    return {
      text: [...sections.map(renderSection), ...(sections.length < all.length ? [mark] : [])].join('\n\n'),
      shown,
    };
  } catch (error) {
    if (error instanceof BrieftreeError && error.code === 'store') throw error;
    // The tool has run, and may have changed something, so its call is not reported as failed.
    const note = `[This result cannot be cited: ${getErrorMessage(error)}]`;
    return { text: `${note}\n${cutText(result.text, tokens)}`.trimEnd() };
  }
}
