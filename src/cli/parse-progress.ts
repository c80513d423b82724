import type { EventOfType } from '../journal/events.ts';
import { toSingleLine } from '../report/text.ts';
import { withStatusLine } from './status-line.ts';

type Parsing = Pick<EventOfType<'source.parsing'>, 'name' | 'number' | 'total'>;

export function formatParsing({ name, number, total = 1 }: Parsing): string {
  return `Reading ${total > 1 ? `${number} of ${total}: ` : ''}${toSingleLine(name)}`;
}

/** While `work` runs, a terminal shows on one line which file is being parsed. The line is erased afterwards. */
export function withParseProgress<T>(work: (show: (parsing: Parsing) => void) => Promise<T>): Promise<T> {
  return withStatusLine((show) => work((parsing) => show(formatParsing(parsing))));
}
