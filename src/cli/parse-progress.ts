import type { EventOfType } from '../journal/events.ts';
import { replaceControlCharacters, toSingleLine } from '../report/text.ts';

type Parsing = Pick<EventOfType<'source.parsing'>, 'name' | 'number' | 'total'>;

export function formatParsing({ name, number, total = 1 }: Parsing): string {
  return `Reading ${total > 1 ? `${number} of ${total}: ` : ''}${toSingleLine(name)}`;
}

/** While `work` runs, a terminal shows on one line which file is being parsed. The line is erased afterwards. */
export async function withParseProgress<T>(work: (show: (parsing: Parsing) => void) => Promise<T>): Promise<T> {
  const { stderr } = process;
  let isShown = false;
  const draw = (line: string): void => {
    stderr.cursorTo(0);
    stderr.write(replaceControlCharacters(line).slice(0, (stderr.columns || 80) - 1));
    stderr.clearLine(1);
    isShown = true;
  };
  try {
    return await work((parsing) => stderr.isTTY && process.env.TERM !== 'dumb' && draw(formatParsing(parsing)));
  } finally {
    if (isShown) draw('');
  }
}
