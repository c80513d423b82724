import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { startWorker, type WorkerOptions } from '../../api/worker.ts';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import { EXIT } from '../exit.ts';
import { printToStderr } from '../output.ts';

type Flags = Pick<WorkerOptions, 'workspace' | 'steps'> & { module?: string[] };

export async function worker({ module: modules = [], workspace, steps }: Flags): Promise<undefined> {
  for (const module of modules) {
    await import(pathToFileURL(resolve(module)).href).catch((cause: unknown) => {
      throw new BrieftreeError('bad-usage', `Cannot load --module ${module}: ${getErrorMessage(cause)}`, { cause });
    });
  }

  const { queue, stop, stopped } = await startWorker({ workspace, steps });
  let isStopping = false;
  const onSignal = (): void => {
    if (isStopping) process.exit(EXIT.cancelled);
    isStopping = true;
    printToStderr('Stopping, once the steps under way have ended. Press Ctrl-C again to leave them to other workers.');
    void stop();
  };
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  printToStderr(`Working on the queue ${queue}`);
  await stopped;
}
