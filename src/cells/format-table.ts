import type { Question } from '../boundary/contract.ts';
import { getAnswer } from '../claims/answer.ts';
import { isSettled, type Table } from './cell.ts';

/** Formats the answers for a model. A value that needs review is left out, so that no sentence can repeat it. */
export function formatTable({ cells, claims }: Table, questions: Question[], maxRows = Infinity): string {
  const cut = (lines: string[]): string[] =>
    lines.length > maxRows ? [...lines.slice(0, maxRows), `[cut: ${maxRows} of ${lines.length} rows shown]`] : lines;
  const rows = [...claims.values()].map((claim) => {
    const { display } = getAnswer(claim);
    return [claim.item, claim.question, claim.name ? `${claim.name}: ${display}` : display, claim.asOf, claim.id].join(
      ' | ',
    );
  });
  const open = cells
    .filter((cell) => !isSettled(cell))
    .map(({ item, question, status }) => `${item}, ${question}: ${status === 'review' ? 'needs review' : status}`);
  return [
    ...['item | question | value | as of | claim', ...cut(rows)],
    ...(open.length > 0 ? ['', 'Not settled:', ...cut(open)] : []),
    ...(questions.length > 0 ? ['', 'The questions were:', ...questions.map(({ id, ask }) => `${id}: ${ask}`)] : []),
  ].join('\n');
}
