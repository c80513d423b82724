// Usage: npm run bench -- [SCENARIO…] [--rounds N]

import { availableParallelism, cpus, loadavg, totalmem, type } from 'node:os';
import { parseArgs } from 'node:util';
import manifest from './package.json' with { type: 'json' };
import { markdownOf, type Report } from './report.ts';
import { commandLine } from './scenarios/command-line.ts';
import { fanOut, peers } from './scenarios/fan-out.ts';
import { kill } from './scenarios/kill.ts';
import { longAgent } from './scenarios/long-agent.ts';
import { randomRefusals } from './scenarios/random-refusals.ts';
import { rateLimit } from './scenarios/rate-limit.ts';
import { realJob } from './scenarios/real-job.ts';
import { scale } from './scenarios/scale.ts';
import { sharedFolder } from './scenarios/shared-folder.ts';
import { startUp } from './scenarios/start-up.ts';
import { streaming } from './scenarios/streaming.ts';

const SCENARIOS = new Map<string, (rounds: number) => Promise<Report>>([
  ['fan-out', fanOut],
  ['peers', peers],
  ['real-job', realJob],
  ['scale', scale],
  ['long-agent', longAgent],
  ['command-line', commandLine],
  ['streaming', streaming],
  ['start-up', startUp],
  ['rate-limit', rateLimit],
  ['random-refusals', randomRefusals],
  ['kill', kill],
  ['shared-folder', sharedFolder],
]);

const { values, positionals } = parseArgs({
  options: { rounds: { type: 'string', default: '3' } },
  allowPositionals: true,
});
if (!/^[1-9]\d*$/.test(values.rounds) || positionals.some((name) => !SCENARIOS.has(name))) {
  console.error(`Usage: npm run bench -- [SCENARIO…] [--rounds N]\nScenarios: ${[...SCENARIOS.keys()].join(', ')}`);
  process.exit(2);
}

const machine = `${type()}, ${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
const versions = Object.entries(manifest.dependencies).map(([name, version]) => `${name} ${version}`);
console.log(`Node ${process.versions.node} on ${machine}. Rounds: ${values.rounds}.\n${versions.join(', ')}\n`);

for (const [name, scenario] of SCENARIOS) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  process.stderr.write(`${name}, from a load of ${loadavg()[0]?.toFixed(1)} `);
  console.log(`${markdownOf(await scenario(Number(values.rounds)))}\n`);
}
