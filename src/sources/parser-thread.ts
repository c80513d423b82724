import type { MessagePort } from 'node:worker_threads';
import { type FileToParse, parseFile } from './parse.ts';

export interface ParserTask {
  file: FileToParse;
  /** The thread posts on this port while it waits for OCR, so that the wait is not taken for a hang. */
  heartbeat: MessagePort;
}

const HEARTBEAT_MS = 1000;

/** Runs on a thread of the pool. It returns a `ParsedFile` as JSON, which crosses threads faster than objects do. */
export async function parse({ file, heartbeat }: ParserTask): Promise<string> {
  const timer = setInterval(() => {
    if (process.getActiveResourcesInfo().includes('ProcessWrap')) heartbeat.postMessage(null);
  }, HEARTBEAT_MS);
  try {
    return JSON.stringify(await parseFile(file));
  } finally {
    clearInterval(timer);
  }
}
