import type { Cell } from '../../cells/cell.ts';
import { withStore } from '../../journal/open-store.ts';
import { type Settlement, settleCell } from '../../report/settle-cell.ts';
import { loadRun } from '../../report/stored-run.ts';
import { toSingleLine } from '../../report/text.ts';
import { type JsonFlag, printResult } from '../output.ts';

type Flags = JsonFlag & { note?: string };

export function confirm(item: string, question: string, run: string | undefined, flags: Flags): Promise<undefined> {
  return settle({ item, question }, run, flags);
}

export function correct(
  item: string,
  question: string,
  value: string,
  run: string | undefined,
  flags: Flags,
): Promise<undefined> {
  return settle({ item, question, value }, run, flags);
}

function settle(settlement: Settlement, run: string | undefined, flags: Flags): Promise<undefined> {
  return withStore({}, async (store): Promise<undefined> => {
    const [cell, ...followed] = await settleCell(await loadRun(store, run), { ...settlement, note: flags.note });
    const changes = followed.map(({ item, question, display }) => `${item}, ${question}: now ${display || 'missing'}.`);
    printResult(cell, flags, () => [formatDecision(cell), ...changes].map(toSingleLine).join('\n'));
  });
}

/** Echoes a figure in whole units too, so that a scale that was misread shows at once. */
function formatDecision({ item, question, status, value, display, decision }: Cell): string {
  const whole = typeof value === 'number' && /illion/.test(display) ? ` (${value.toLocaleString('en-US')})` : '';
  const was = status === 'corrected' && decision?.was ? ` The model's answer was ${decision.was}.` : '';
  return `${item}, ${question}: ${status} ${status === 'corrected' ? 'to' : 'as'} ${display || 'having no answer'}${whole}.${was}`;
}
