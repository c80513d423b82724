import { askAboutRun } from '../../api/ask-run.ts';
import { BrieftreeError } from '../../boundary/errors.ts';
import { type RunFlags, readLimitFlags, runInForeground } from '../foreground.ts';

interface Flags extends RunFlags {
  run: string;
  model?: string;
  constraint?: string[];
}

export function askRun(question: string | undefined, flags: Flags): Promise<number> {
  const { run, model, constraint: constraints } = flags;
  if (question === undefined)
    throw new BrieftreeError(
      'bad-usage',
      '--run needs a run and a question. Write: brieftree ask --run latest "QUESTION"',
    );
  return runInForeground(flags, (options, progress) =>
    askAboutRun({ run, question }, { ...options, model, constraints, limits: readLimitFlags(flags) }, (choice) =>
      progress.announceModel(choice),
    ),
  );
}
