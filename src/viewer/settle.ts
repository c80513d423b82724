import type { Context } from 'hono';
import { BrieftreeError } from '../boundary/errors.ts';
import type { Store } from '../journal/store.ts';
import { settleCell } from '../report/settle-cell.ts';
import { formatRunUrl } from './links.ts';
import type { LiveRun } from './live-run.ts';

/** Confirms or corrects the cell that the address names. A refusal is plain text, which the page shows in its form. */
export async function settleFromForm(context: Context, store: Store, run: LiveRun): Promise<Response> {
  const query = context.req.query();
  const { item = '', question = '' } = query;
  const { decision, value = '', note } = Object.fromEntries(new URLSearchParams(await context.req.text()));
  if (decision !== 'confirm' && decision !== 'correct') return context.text('Choose Confirm or Correct.', 400);
  if (decision === 'confirm' && value.trim())
    return context.text('You typed an answer. Choose Correct to save it, or clear it to confirm.', 400);
  try {
    const settlement = { item, question, note, value: decision === 'correct' ? value : undefined };
    await settleCell(await run.loadStoredRun(store), settlement);
  } catch (error) {
    if (!(error instanceof BrieftreeError)) throw error;
    return context.text(error.message, error.code === 'store' ? 500 : error.code === 'not-found' ? 404 : 400);
  }
  return context.redirect(formatRunUrl(run.record.id, 'grid', query), 303);
}
