import { type Report, spread } from '../report.ts';
import { interleave, median } from '../rounds.ts';
import { complete, runContender, trial } from '../trial.ts';

const SHARES = [0, 0.15, 0.3];

export async function randomRefusals(rounds: number): Promise<Report> {
  const trialsOf = await interleave(SHARES, rounds, async (refusedShare) => {
    const conditions = { workers: 400, lookups: 0, latencyMs: 200, refusedShare };
    return complete(await trial(conditions, (work) => runContender('brieftree-declared', work)));
  });
  const working = (share: number): number[] => trialsOf(share).map(({ workingSeconds }) => workingSeconds);
  const rows = SHARES.map((share) => [
    `${share * 100}%`,
    spread(working(share), 1),
    spread(
      trialsOf(share).map(({ seconds }) => seconds),
      1,
    ),
  ]);
  return {
    title: 'Random refusals',
    table: [['Refused', "Seconds, the workers' calls", 'Seconds, the process'], ...rows],
    targets: [
      { name: "The workers' calls at 15% ÷ at 0%", value: median(working(0.15)) / median(working(0)), most: 2 },
    ],
  };
}
