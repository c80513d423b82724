import { CommanderError } from 'commander';
import { BrieftreeError } from '../boundary/errors.ts';
import { EXIT } from './exit.ts';
import { printToStderr } from './output.ts';
import { createProgram } from './program.ts';

/** Runs one command line and returns its exit status. */
export async function main(args: string[]): Promise<number> {
  let status: number = EXIT.complete;
  let sendSpans: (() => Promise<void>) | undefined;
  try {
    if (isTracingEnabled(process.env)) sendSpans = await (await import('./tracing.ts')).startSpanExport(process.env);
    await createProgram((ended) => {
      status = ended;
    }).parseAsync(args, { from: 'user' });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.complete : EXIT.usage;
    if (!(error instanceof BrieftreeError)) throw error;
    printToStderr(error.message);
    return error.code === 'store' || error.code === 'run-busy' ? EXIT.failed : EXIT.usage;
  } finally {
    await sendSpans?.();
  }
}

function isTracingEnabled(env: NodeJS.ProcessEnv): boolean {
  const isOff = env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || env.OTEL_TRACES_EXPORTER === 'none';
  return !isOff && Boolean(env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT);
}
