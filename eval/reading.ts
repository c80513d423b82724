import { readFile } from 'node:fs/promises';
import { loadWordIndexes } from '../src/retrieval/word-index.ts';
import { parseSource } from '../src/sources/read.ts';
import { filingsIn } from './data.ts';

/** Each time is the median of three runs. */
export interface Reading {
  bytes: number;
  passages: number;
  seconds: number;
  cpuSeconds: number;
}

/** The time to parse and index the largest filing, and the same filing ten times over. */
export async function measureReading(dataDir: string): Promise<{ filing: Reading; tenfold: Reading }> {
  const files = await Promise.all((await filingsIn(dataDir)).map(({ path }) => readFile(path)));
  const largest = files.reduce((a, b) => (b.length > a.length ? b : a));
  return { filing: await timeReading(largest), tenfold: await timeReading(Buffer.concat(Array(10).fill(largest))) };
}

async function timeReading(bytes: Buffer): Promise<Reading> {
  const wall: number[] = [];
  const cpu: number[] = [];
  let passages = 0;
  for (let run = 0; run < 3; run++) {
    const [start, used] = [performance.now(), process.cpuUsage()];
    const source = await parseSource({ path: 'filing.html' }, bytes);
    await loadWordIndexes([source]);
    const { user, system } = process.cpuUsage(used);
    wall.push((performance.now() - start) / 1e3);
    cpu.push((user + system) / 1e6);
    passages = source.passages.length;
  }
  return { bytes: bytes.length, passages, seconds: median(wall), cpuSeconds: median(cpu) };
}

function median(times: number[]): number {
  return times.toSorted((a, b) => a - b)[times.length >> 1] ?? Number.NaN;
}
