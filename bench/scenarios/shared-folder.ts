import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runNode, type Used } from '../process.ts';
import { type Report, spread } from '../report.ts';
import { interleave, median } from '../rounds.ts';

const [ONE, FEW, MANY] = [1, 200, 2000];

/** N items share a folder of N one-sentence files. The run of one item gives the cost of starting. */
export async function sharedFolder(rounds: number): Promise<Report> {
  const samplesOf = await interleave([ONE, FEW, MANY], rounds, runFirms);
  const cpu = (items: number): number[] => samplesOf(items).map(({ cpuMs }) => cpuMs / 1000);
  const memory = (items: number): number[] => samplesOf(items).map(({ peakMiB }) => peakMiB);
  const work = (items: number): number => median(cpu(items)) - median(cpu(ONE));
  return {
    title: 'One folder for all items',
    table: [
      ['Items and files', 'CPU seconds', 'Peak MiB'],
      ...[ONE, FEW, MANY].map((items) => [items.toLocaleString('en'), spread(cpu(items), 1), spread(memory(items))]),
    ],
    targets: [{ name: 'CPU at 2,000 ÷ that at 200, start-up aside', value: work(MANY) / work(FEW), most: 15 }],
  };
}

async function runFirms(items: number): Promise<Used> {
  const folder = mkdtempSync(join(tmpdir(), 'brieftree-bench-'));
  try {
    mkdirSync(join(folder, 'docs'));
    // The files are named by number, so that only their text says whose they are.
    for (let i = 0; i < items; i++)
      writeFileSync(join(folder, 'docs', `${i}.txt`), `Firm${i} reported revenue of $${100 + i}.5 million.\n`);
    return await runNode(['contenders/shared-folder.js', String(items), folder]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
