import { once } from 'node:events';
import { withStore } from '../../journal/open-store.ts';
import { listRuns } from '../../journal/runs.ts';
import { formatCount } from '../../report/text.ts';
import { startViewer } from '../../viewer/server.ts';
import { type JsonFlag, printResult, printToStderr } from '../output.ts';

export async function view(flags: JsonFlag & { port: number; readOnly?: boolean }): Promise<undefined> {
  // A store that cannot be read is reported here, and not first in the browser.
  const runs = await withStore({}, listRuns);
  const viewer = await startViewer({ port: flags.port, readOnly: flags.readOnly });
  const stopped = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
  printResult({ url: viewer.url }, flags, ({ url }) => url);
  printToStderr(`Showing ${formatCount(runs.length, 'run')}. Press Ctrl-C to stop.`);
  await stopped;
  await viewer.close();
}
