import { fstatSync, writeFileSync } from 'node:fs';
import { EXIT } from './exit.ts';

/**
 * Makes the command fail if its output cannot be written, as on a full disk. A reader such as `head` may close the pipe
 * early, and that is no error.
 */
export function watchOutput(): void {
  const { stdout, stderr } = process;
  let failed = false;
  stderr.on('error', () => {});
  stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (failed || error.code === 'EPIPE' || error.code === 'ECONNRESET') return;
    failed = true;
    stderr.write(`Cannot write the output: ${error.message}\n`);
  });
  process.on('exit', () => {
    if (failed) process.exitCode = EXIT.failed;
  });
  // Node's own stream takes a partial write to a file for a whole one, so a disk that fills up would cut output unseen.
  // Without `bigint`, the stats of a pipe stay in a buffer that Node's module loader reads, and it stops following links.
  if (fstatSync(stdout.fd, { bigint: true }).isFile()) stdout._write = writeWhole;
}

function writeWhole(chunk: Buffer, _encoding: BufferEncoding, done: (error?: Error) => void): void {
  let failure: Error | undefined;
  try {
    writeFileSync(process.stdout.fd, chunk);
  } catch (error) {
    failure = error as Error;
  }
  done(failure);
}
