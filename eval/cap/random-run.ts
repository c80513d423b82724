import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { countTokens as countCl100k } from 'gpt-tokenizer/encoding/cl100k_base';
import { countTokens as countO200k } from 'gpt-tokenizer/encoding/o200k_base';
import { defineTool, type Job, type RunStatus, run } from '../../src/index.ts';
import type { ScriptedCall } from '../../src/testing.ts';
import { type CountedReply, createCountingModel } from './counting-model.ts';
import { createRandom } from './random.ts';
import { KINDS_OF_TEXT, writeText } from './texts.ts';

export interface CappedRun {
  status: RunStatus;
  capUsd: number;
  /** What the model's own tally comes to. */
  billedUsd: number;
  /** What the run says that it cost. */
  reportedUsd: number | null;
}

const NOTE = { type: 'object', required: ['note'], properties: { note: { type: 'string' } } };
/** With free output, all of the cap rests on the estimate of the input. */
const PRICES = [
  { input: 3, output: 15 },
  { input: 3, output: 0 },
];

/** Runs a small random tree, with tools, repairs and long replies in many scripts, under a cap of 2 to 64 cents. */
export async function runUnderRandomCap(seed: number): Promise<CappedRun> {
  const random = createRandom(seed);
  const write = (most: number): string => writeText(random.pick(KINDS_OF_TEXT), random.int(1, most), random);
  const greed = random.pick([0, 0.2, 1]);
  const respond = ({ tools }: ScriptedCall): CountedReply => {
    const greedy = random.chance(greed);
    if (tools.includes('look') && random.chance(0.5)) return { calls: [{ tool: 'look', input: {} }], greedy };
    return { returns: { [random.chance(0.1) ? 'misnamed' : 'note']: write(1500) }, greedy };
  };
  const model = createCountingModel(respond, random.pick([countCl100k, countO200k]));
  const look = defineTool({ name: 'look', description: 'Looks.', input: { type: 'object' }, run: () => write(6000) });

  const listItems = (group: string, most: number): string[] =>
    Array.from({ length: random.int(1, most) }, (_, i) => `${group} ${i}`);
  const task = write(12_000).replace(/[{}]/g, '$&$&');
  const price = random.pick(PRICES);
  const capUsd = 0.02 * 2 ** (random.next() * 5);
  const job: Job = {
    name: 'notes',
    task,
    scope: random.chance(0.5) ? listItems('Item', 8) : { North: listItems('North', 3), South: listItems('South', 3) },
    model,
    prices: { 'scripted/model': price },
    worker: { task: `{item}: ${task}`, returns: NOTE, tools: random.pick([[], [look]]) },
    supervisor: { returns: NOTE },
    root: { returns: NOTE },
    limits: { usd: capUsd },
  };

  const home = mkdtempSync(join(tmpdir(), 'brieftree-cap-'));
  try {
    const { status, usage } = await run(job, { home, env: {} });
    const billedUsd = (model.billed.input * price.input + model.billed.output * price.output) / 1e6;
    return { status, capUsd, billedUsd, reportedUsd: usage.usd };
  } finally {
    rmSync(home, { recursive: true });
  }
}
