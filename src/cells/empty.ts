import type { Result } from '../boundary/outcome.ts';
import { createSubjectFinder } from '../boundary/scope.ts';
import { type Cell, type CellAddress, createEmptyCell } from './cell.ts';

const READING_NOTES = {
  whole: 'The worker was shown the whole of its sources.',
  searched: 'The worker searched its sources, and did not read them whole.',
};

/** Builds the cell of a question that has no claim, from the result of the agent that had the item. */
export function explainEmptyCell(address: CellAddress, result: Result | undefined): Cell {
  if (!result) return createEmptyCell(address, 'missing', 'No worker was asked about it.');
  const gap = result.gaps?.find(({ question }) => question === address.question);
  if (result.status !== 'accepted' && !gap) {
    const { code, message } = result.cause;
    const lead =
      code === 'source'
        ? 'Its sources could not be read'
        : result.status === 'failed'
          ? 'Its worker failed'
          : 'Its worker has not finished';
    return createEmptyCell(address, 'failed', toSentence(`${lead}: ${message}`));
  }
  const reason = gap?.reason ?? findEntry(address, result);
  const notes = [reason, ...(result.unreadable ?? []), result.reading && READING_NOTES[result.reading]];
  return createEmptyCell(address, 'missing', notes.flatMap((note) => (note ? toSentence(note) : [])).join(' '));
}

/** A result of format 1 has its reasons only as entries of `unresolved`. */
function findEntry({ item, question }: CellAddress, { unresolved }: Result): string {
  const subject = `${item}: ${question}`;
  const findSubject = createSubjectFinder([subject]);
  return (
    unresolved
      .find((entry) => findSubject(entry))
      ?.slice(subject.length + 1)
      .trim() ?? 'It was not answered.'
  );
}

function toSentence(text: string): string {
  return text
    .replace(/^\p{Ll}+(?= )/u, (word) => word.charAt(0).toUpperCase() + word.slice(1))
    .replace(/(?<![.!?]["”]?)$/, '.');
}
