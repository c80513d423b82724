import { replaceControlCharacters } from '../report/text.ts';

/** While `work` runs, a terminal shows its latest status on one line. The line is erased afterwards. */
export async function withStatusLine<T>(work: (show: (status: string) => void) => Promise<T>): Promise<T> {
  const { stderr } = process;
  let isShown = false;
  const draw = (line: string): void => {
    stderr.cursorTo(0);
    stderr.write(replaceControlCharacters(line).slice(0, (stderr.columns || 80) - 1));
    stderr.clearLine(1);
    isShown = true;
  };
  try {
    return await work((status) => stderr.isTTY && process.env.TERM !== 'dumb' && draw(status));
  } finally {
    if (isShown) draw('');
  }
}
