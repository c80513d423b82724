import type { Sentence } from '../../boundary/claim.ts';
import { ItemNames } from '../../text/item-names.ts';
import { checkSentence } from '../check-sentence.ts';
import { findOwnerInSentence } from '../owner.ts';
import { isForAnother, type LiteralContext, matchLiterals } from './literals.ts';
import { fillPlaceholders } from './placeholders.ts';

export interface SentenceSetting extends LiteralContext {
  /** Whether the job has typed questions, which hold a figure that is written out to the cells. */
  isTyped: boolean;
}

/** Fills in a sentence's placeholders and checks its other figures. Returns the sentence as readers will see it. */
export function writeSentence(written: string, setting: SentenceSetting): Sentence | { fault: string } {
  const { cited, names, given, isTyped } = setting;
  const filled = fillPlaceholders(written, cited, given);
  if ('fault' in filled) return filled;

  const { text } = filled;
  for (const figure of filled.figures) {
    const claims = cited.filter(({ id }) => figure.claims.includes(id));
    const owner = findOwnerInSentence(text, figure, new ItemNames(names));
    if (isForAnother(claims, owner))
      return { fault: `{${claims[0]?.id}} is given here for ${owner}, but it is about ${claims[0]?.item}.` };
  }

  // What code wrote is blanked out, with the offsets kept, so that only the author's own figures are checked.
  const own = filled.figures.reduce(
    (rest, { start, end }) => rest.slice(0, start) + '_'.repeat(end - start) + rest.slice(end),
    text,
  );
  const fault = isTyped ? undefined : checkSentence(own, setting);
  const literals = isTyped ? matchLiterals(own, setting) : fault ? { fault } : [];
  if ('fault' in literals) return literals;
  const figures = [...filled.figures, ...literals].sort((a, b) => a.start - b.start);
  return { cites: cited.map(({ id }) => id), text, ...(figures.length > 0 && { figures }) };
}
