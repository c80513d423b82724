import { type Report, spread, type Target } from '../report.ts';
import { interleave, median } from '../rounds.ts';
import { CONTENDERS, type Contender, complete, OURS, PEERS, runContender, type Trial, trial } from '../trial.ts';

const CONDITIONS = { workers: 1000, lookups: 3, latencyMs: 200 };

const cpuPerCall = ({ cpuMs, calls }: Trial): number => cpuMs / calls;
const memory = ({ peakMiB }: Trial): number => peakMiB;
const wall = ({ seconds }: Trial): number => seconds;
const stored = ({ storedBytes }: Trial): number => storedBytes / 2 ** 20;

export async function fanOut(rounds: number): Promise<Report> {
  const { table, trialsOf } = await measure(['bare-http', ...OURS, 'ai-sdk'], rounds);
  // brieftree is held to the worse of its two ways.
  const worse = (figure: (one: Trial) => number): number =>
    Math.max(...OURS.map((ours) => median(trialsOf(ours).map(figure))));
  const ratio = (figure: (one: Trial) => number, other: Contender): number =>
    worse(figure) / median(trialsOf(other).map(figure));
  const targets: Target[] = [
    { name: "CPU a call ÷ the AI SDK's", value: ratio(cpuPerCall, 'ai-sdk'), most: 0.7 },
    { name: "CPU a call ÷ the bare loop's", value: ratio(cpuPerCall, 'bare-http'), most: 3 },
    { name: "Peak memory ÷ the AI SDK's", value: ratio(memory, 'ai-sdk'), most: 1 },
    { name: "Wall time ÷ the AI SDK's", value: ratio(wall, 'ai-sdk'), most: 1 },
    {
      name: 'Bytes stored ÷ distinct bytes exchanged',
      value: worse((one) => one.storedBytes / one.distinctBytes),
      most: 1.5,
    },
  ];
  return { title: '1,000 workers', table, targets };
}

/** The same work in the other frameworks, which take several times as long. The AI SDK links the two tables. */
export async function peers(rounds: number): Promise<Report> {
  const { table } = await measure(['bare-fetch', ...PEERS, 'ai-sdk-streaming'], rounds);
  return { title: 'The other frameworks', table, targets: [] };
}

async function measure(
  contenders: Contender[],
  rounds: number,
): Promise<{ table: string[][]; trialsOf(contender: Contender): Trial[] }> {
  const trialsOf = await interleave(contenders, rounds, async (contender) =>
    complete(await trial(CONDITIONS, (work) => runContender(contender, work))),
  );
  const rows = contenders.map((contender) => {
    const trials = trialsOf(contender);
    return [
      CONTENDERS[contender],
      spread(trials.map(cpuPerCall), 2),
      spread(trials.map(memory)),
      spread(trials.map(wall), 1),
      trials.some(stored) ? spread(trials.map(stored), 1) : 'nothing',
    ];
  });
  return { table: [['', 'CPU ms a call', 'Peak MiB', 'Seconds', 'MiB stored'], ...rows], trialsOf };
}
