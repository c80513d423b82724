import { type Report, spread, type Target } from '../report.ts';
import { interleave, median } from '../rounds.ts';
import { CONTENDERS, type Contender, complete, OURS, PEERS, runContender, type Trial, trial } from '../trial.ts';

const CONDITIONS = { workers: 1000, lookups: 3, latencyMs: 200 };

const cpuPerCall = ({ cpuMs, calls }: Trial): number => cpuMs / calls;
const memory = ({ peakMiB }: Trial): number => peakMiB;
const wall = ({ seconds }: Trial): number => seconds;
const stored = ({ storedBytes }: Trial): number => storedBytes / 2 ** 20;

export async function fanOut(rounds: number): Promise<Report> {
  const contenders = Object.keys(CONTENDERS) as Contender[];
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

  // brieftree is held to the worse of its two ways, against the best of the peers named.
  const medians = (some: readonly Contender[], figure: (one: Trial) => number): number[] =>
    some.map((contender) => median(trialsOf(contender).map(figure)));
  const ratio = (figure: (one: Trial) => number, peers: readonly Contender[]): number =>
    Math.max(...medians(OURS, figure)) / Math.min(...medians(peers, figure));
  const overhead = Math.max(...medians(OURS, ({ storedBytes, distinctBytes }) => storedBytes / distinctBytes));
  const targets: Target[] = [
    { name: "CPU a call ÷ the AI SDK's", value: ratio(cpuPerCall, ['ai-sdk']), most: 0.7 },
    { name: "CPU a call ÷ the bare `node:http` loop's", value: ratio(cpuPerCall, ['bare-http']), most: 3 },
    { name: "CPU a call ÷ deepagents'", value: ratio(cpuPerCall, ['deepagents']), most: 0.2 },
    { name: "Peak memory ÷ the lowest peer's", value: ratio(memory, PEERS), most: 1 },
    { name: "Wall time ÷ the lowest peer's", value: ratio(wall, PEERS), most: 1 },
    { name: 'Bytes stored ÷ distinct bytes exchanged', value: overhead, most: 1.5 },
  ];
  return {
    title: '1,000 workers',
    table: [['', 'CPU ms a call', 'Peak MiB', 'Seconds', 'MiB stored'], ...rows],
    targets,
  };
}
