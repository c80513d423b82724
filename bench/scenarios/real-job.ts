import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Job, RunResult } from '../../dist/index.js';
import { BIN, runNode, type Used } from '../process.ts';
import { answerAsAnalyst, NEW_QUESTION, QUESTIONS } from '../real-job/analyst.ts';
import { computeFigure, nameFirm, writeReports } from '../real-job/reports.ts';
import { type Report, spread } from '../report.ts';
import { interleave, median } from '../rounds.ts';
import { ScriptedServer } from '../server.ts';
import { MODEL } from '../workload.ts';

const [FEW, MANY] = [500, 5000];

/** The runs of one round, in order. They share a store. */
const STAGES = [
  { name: 'cold', flags: [], questions: QUESTIONS },
  { name: '`--reuse`', flags: ['--reuse'], questions: QUESTIONS },
  { name: '`--reuse`, one new question', flags: ['--reuse'], questions: { ...QUESTIONS, ...NEW_QUESTION } },
];

interface Sample extends Used {
  calls: number;
}

export async function realJob(rounds: number): Promise<Report> {
  const roundsOf = await interleave([FEW, MANY], rounds, runStages);
  const list = (firms: number, stage: number, figure: keyof Sample): number[] =>
    roundsOf(firms).map((samples) => samples[stage]?.[figure] ?? NaN);
  const rows = [FEW, MANY].flatMap((firms) =>
    STAGES.map(({ name }, stage) => [
      `${firms.toLocaleString('en')}, ${name}`,
      spread(list(firms, stage, 'calls')),
      spread(
        list(firms, stage, 'cpuMs').map((ms) => ms / 1000),
        1,
      ),
      spread(list(firms, stage, 'seconds'), 1),
      spread(list(firms, stage, 'peakMiB')),
    ]),
  );
  const growth = (stage: number, figure: keyof Sample): number =>
    median(list(MANY, stage, figure)) / median(list(FEW, stage, figure));
  return {
    title: 'A table from documents',
    table: [['Items', 'Calls', 'CPU seconds', 'Seconds', 'Peak MiB'], ...rows],
    targets: STAGES.slice(0, 2).flatMap(({ name }, stage) => [
      { name: `CPU at 5,000 ÷ that at 500, ${name}`, value: growth(stage, 'cpuMs'), most: 12 },
      { name: `Seconds at 5,000 ÷ those at 500, ${name}`, value: growth(stage, 'seconds'), most: 12 },
    ]),
  };
}

export async function runStages(firms: number): Promise<Sample[]> {
  const server = new ScriptedServer({ workers: firms, lookups: 0, latencyMs: 200, answer: answerAsAnalyst });
  const folder = mkdtempSync(join(tmpdir(), 'brieftree-bench-'));
  try {
    const env = { LLM_BASE_URL: await server.listen() };
    writeReports(join(folder, 'reports'), firms);
    const samples: Sample[] = [];
    for (const { flags, questions } of STAGES) {
      writeFileSync(join(folder, 'job.json'), JSON.stringify(buildJob(firms, questions)));
      const [before, output] = [server.calls, join(folder, 'result.json')];
      const used = await runNode([BIN, 'run', 'job.json', '--json', ...flags], { cwd: folder, env, output });
      assertAnswered(JSON.parse(readFileSync(output, 'utf8')), { firms, questions });
      samples.push({ ...used, calls: server.calls - before });
    }
    return samples;
  } finally {
    server.close();
    rmSync(folder, { recursive: true });
  }
}

function buildJob(firms: number, questions: Job['questions']): Job {
  return {
    name: 'reports',
    task: 'Compare the firms.',
    model: `openai-compatible/${MODEL}`,
    scope: Array.from({ length: firms }, (_, firm) => nameFirm(firm)),
    shape: 'auto',
    sources: 'reports/{item}.html',
    questions,
  };
}

/** A cost means nothing unless every cell was filled, and from its own item's report. */
function assertAnswered({ cells }: RunResult, { firms, questions }: { firms: number; questions: object }): void {
  const wrong = cells.find(
    ({ item, question, status, value }) =>
      (status !== 'found' && status !== 'calculated') ||
      (question === 'revenue' && value !== computeFigure(Number(item.replace(/\D/g, '')), 'revenue', 2025) * 1e6),
  );
  if (wrong) throw new Error(`A cell is wrong: ${JSON.stringify(wrong)}`);
  if (cells.length !== firms * Object.keys(questions).length) throw new Error(`There are only ${cells.length} cells.`);
}
