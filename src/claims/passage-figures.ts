import { createHash } from 'node:crypto';
import type { Passage } from '../boundary/claim.ts';
import { splitAt } from '../text/spans.ts';
import { type Printed, printedIn } from './printed.ts';

const BREAK = '\n…\n';

const read = new WeakMap<Passage, Printed[]>();

/** A passage is read once, however many claims cite it. */
export function printedOf(passage: Passage): Printed[] {
  const printed = read.get(passage) ?? readParts(passage.text);
  read.set(passage, printed);
  return printed;
}

/** Each part of a joined passage is read alone, so that one table's scale never reaches another's figures. */
function readParts(text: string): Printed[] {
  return splitAt(text, new RegExp(BREAK, 'g')).flatMap(({ start, end }) =>
    printedIn(text.slice(start, end)).map((figure) => ({
      ...figure,
      start: start + figure.start,
      end: start + figure.end,
    })),
  );
}

export function joinPassages(parts: Passage[]): Passage {
  const text = parts.map((part) => part.text).join(BREAK);
  return { id: `p${createHash('sha256').update(text).digest('hex').slice(0, 8)}`, text };
}
