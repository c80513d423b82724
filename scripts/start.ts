// `npm start [-- --replay]`: writes the example's brief. Only this script, and never a user's job, falls back to a recording.
import { Command } from 'commander';
import { BrieftreeError } from '../src/boundary/errors.ts';
import { exportReport } from '../src/cli/commands/export.ts';
import { run } from '../src/cli/commands/run.ts';
import { EXIT } from '../src/cli/exit.ts';
import { printToStderr } from '../src/cli/output.ts';
import { chooseModel } from '../src/models/choose.ts';
import { NO_MODEL_NAMED } from '../src/models/local/facts.ts';

const JOB = 'examples/weekly-brief/job.yaml';
const RECORDING = 'examples/weekly-brief/recording.json';

const flags = new Command('npm start --')
  .description("Writes the example's brief to brief.md.")
  .option('--replay', 'use the recorded replies of an earlier run, and no model')
  .parse()
  .opts<{ replay?: true }>();

function replay(): Promise<number> {
  printToStderr('THIS IS A REPLAY of replies that a real model gave earlier.\n');
  return run(JOB, { replay: RECORDING });
}

/** Only a default that cannot be downloaded leads to the replay. Any other fault is the user's to see and mend. */
function replayAsLastResort(error: unknown): Promise<number> {
  const isMissing = error instanceof BrieftreeError && error.code === 'not-found';
  if (!isMissing || chooseModel({ env: process.env }).reason !== NO_MODEL_NAMED) throw error;
  printToStderr(`${error.message}\n\nNo model can be downloaded here.`);
  return replay();
}

try {
  process.exitCode = await (flags.replay ? replay() : run(JOB, {}).catch(replayAsLastResort));
  if (process.exitCode !== EXIT.cancelled) await exportReport(undefined, { out: 'brief.md' });
} catch (error) {
  if (!(error instanceof BrieftreeError)) throw error;
  printToStderr(error.message);
  process.exitCode = 2;
}
