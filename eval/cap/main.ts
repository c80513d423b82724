// Usage: npm run eval:cap -- [RUNS]
import { runUnderRandomCap } from './random-run.ts';

const runs = Number(process.argv[2] ?? 10_000);
if (!Number.isInteger(runs) || runs < 1) {
  console.error('Usage: npm run eval:cap -- [RUNS]');
  process.exit(2);
}

const statuses = new Map<string, number>();
const faults: string[] = [];
let largestShare = 0;
for (let seed = 1; seed <= runs; seed++) {
  const { status, capUsd, billedUsd, reportedUsd } = await runUnderRandomCap(seed);
  statuses.set(status, (statuses.get(status) ?? 0) + 1);
  largestShare = Math.max(largestShare, billedUsd / capUsd);
  if (billedUsd > capUsd) faults.push(`Seed ${seed} was billed $${billedUsd} under a cap of $${capUsd}.`);
  if (Math.abs(billedUsd - (reportedUsd ?? 0)) > 1e-9) {
    faults.push(`Seed ${seed} was billed $${billedUsd} and reported $${reportedUsd}.`);
  }
}

console.log(`${runs} runs: ${[...statuses].map(([status, count]) => `${count} ${status}`).join(', ')}.`);
console.log(`The largest bill was ${(100 * largestShare).toFixed(2)}% of its cap.`);
console.log(faults.join('\n') || 'No run passed its cap, and each reported what it was billed.');
if (faults.length > 0) process.exitCode = 1;
