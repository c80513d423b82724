import { type Report, spread } from '../report.ts';
import { interleave, median } from '../rounds.ts';
import { CONTENDERS, type Contender, OURS, PEERS, runContender, type Trial, trial } from '../trial.ts';

const CONDITIONS = { workers: 100, lookups: 3, latencyMs: 200, capacity: 8 };
/** The workers' 400 calls, 8 at a time. */
const IDEAL_SECONDS = 10;
/** Enough for a peer never to give up. */
const MANY_RETRIES = 100;
/** deepagents' own six retries are enough. With many retries, Mastra waits ever longer and takes minutes. */
const ONLY_DEFAULTS = new Set<Contender>(['deepagents', 'mastra']);

interface Entrant {
  contender: Contender;
  retries?: number;
}

const working = ({ workingSeconds }: Trial): number => workingSeconds;
const whole = ({ seconds }: Trial): number => seconds;

export async function rateLimit(rounds: number): Promise<Report> {
  const ours = OURS.map((contender): Entrant => ({ contender }));
  const peers = PEERS.flatMap((contender): Entrant[] =>
    ONLY_DEFAULTS.has(contender) ? [{ contender }] : [{ contender }, { contender, retries: MANY_RETRIES }],
  );
  const trialsOf = await interleave([...ours, ...peers], rounds, ({ contender, retries }) =>
    trial(CONDITIONS, (work) => runContender(contender, { ...work, retries })),
  );
  const rows = [...ours, ...peers].map((entrant) => {
    const trials = trialsOf(entrant);
    return [
      CONTENDERS[entrant.contender] + (entrant.retries ? `, ${entrant.retries} retries` : ''),
      spread(trials.map(({ lost }) => lost)),
      spread(trials.map(({ refusals }) => refusals)),
      spread(trials.map(working), 1),
      spread(trials.map(whole), 1),
    ];
  });
  const worse = (figure: (one: Trial) => number): number =>
    Math.max(...ours.map((entrant) => median(trialsOf(entrant).map(figure))));
  return {
    title: 'An undeclared rate limit',
    table: [['', 'Workers lost, of 100', 'Refusals', "Seconds, the workers' calls", 'Seconds, the process'], ...rows],
    targets: [
      {
        name: 'Workers lost, in any round',
        value: Math.max(...ours.flatMap(trialsOf).map(({ lost }) => lost)),
        most: 0,
      },
      { name: "The workers' calls ÷ the ideal 10 s", value: worse(working) / IDEAL_SECONDS, most: 1.1 },
      { name: 'Refusals', value: worse(({ refusals }) => refusals), most: 50 },
    ],
  };
}
