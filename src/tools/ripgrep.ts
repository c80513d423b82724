import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { CappedText } from './capped-text.ts';

const MAX_SECONDS = 60;
const MAX_ERROR = 1000;

/** Sorting makes the same search give the same result. Symbolic links are not followed. */
const COMMON_ARGS = ['--no-config', '--no-messages', '--no-require-git', '--sort=path', '--hidden', '--glob=!.git'];

interface RipgrepOptions {
  cwd: string;
  /** The character that ends each record of the output. */
  separator: string;
  signal: AbortSignal;
}

/** Runs ripgrep and yields each record of its output. The process ends when the caller stops reading. */
export async function* runRipgrep(args: string[], { cwd, separator, signal }: RipgrepOptions): AsyncGenerator<string> {
  const { rgPath } = await import('@vscode/ripgrep');
  const child = spawn(rgPath, [...COMMON_ARGS, ...args], {
    cwd,
    env: {},
    signal,
    timeout: MAX_SECONDS * 1000,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const errors = new CappedText(MAX_ERROR);
  child.stderr.setEncoding('utf8').on('data', (text: string) => errors.add(text));
  const closed = once(child, 'close');
  closed.catch(() => {}); // It is awaited below, unless the caller has stopped reading.
  try {
    let unfinished = '';
    for await (const chunk of child.stdout.setEncoding('utf8')) {
      const [first, ...others]: string[] = chunk.split(separator);
      const records = [unfinished + first, ...others];
      unfinished = records.pop() ?? '';
      yield* records;
    }
    const [code] = await closed;
    if (code === null) throw new Error(`The search took more than ${MAX_SECONDS} s. Give a narrower path.`);
    // A file that cannot be read also gives this code, but no message.
    if (code === 2 && errors.toString() !== '') throw new Error(errors.toString().trim());
  } finally {
    child.kill();
  }
}
