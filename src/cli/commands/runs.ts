import { withStore } from '../../journal/open-store.ts';
import { listRuns, type RunListing } from '../../journal/runs.ts';
import { formatColumns, formatUsage } from '../../report/text.ts';
import { type JsonFlag, printResult } from '../output.ts';

export async function runs(flags: JsonFlag): Promise<undefined> {
  printResult(await withStore({}, listRuns), flags, (listings) =>
    listings.length === 0
      ? 'There are no runs here yet.'
      : formatColumns([['RUN', 'NAME', 'STATUS', 'TIME', 'USAGE'], ...listings.map(formatRunRow)]),
  );
}

function formatRunRow({ runId, name, status, seconds, usage, replay, followUpOf }: RunListing): string[] {
  const note = replay ? ' (replay)' : followUpOf ? ' (follow-up)' : '';
  return [runId, name, status + note, `${seconds.toFixed(1)} s`, formatUsage(usage)];
}
