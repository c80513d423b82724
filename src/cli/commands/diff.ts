import { withStore } from '../../journal/open-store.ts';
import { diffRuns } from '../../report/diff/diff.ts';
import { formatDiff, renderDiffMarkdown } from '../../report/diff/diff-text.ts';
import { loadRun } from '../../report/stored-run.ts';
import { type JsonFlag, printResult } from '../output.ts';

export function diff(before: string, after: string, flags: JsonFlag & { markdown?: boolean }): Promise<undefined> {
  return withStore({}, async (store): Promise<undefined> => {
    const changes = await diffRuns(await loadRun(store, before), await loadRun(store, after));
    printResult(changes, flags, flags.markdown ? renderDiffMarkdown : formatDiff);
  });
}
