import { getErrorMessage } from '../boundary/errors.ts';
import { ROOT } from '../boundary/ids.ts';
import type { Blobs } from '../journal/blobs.ts';
import type { EventWithContent } from '../journal/event-content.ts';
import { Journal } from '../journal/journal.ts';
import type { RunRecord } from '../journal/record.ts';
import type { Store } from '../journal/store.ts';
import { createMasker, findSecrets } from '../models/secrets.ts';
import { SourceLibrary } from '../retrieval/source-library.ts';
import { WebSearches } from '../retrieval/web-searches.ts';
import { createFileStorage } from '../sources/file-storage.ts';
import { Toolbox } from '../tools/registry.ts';
import { ResourceCache } from './agent-resources.ts';
import { createMemoryBudget } from './budget/budget.ts';
import { createLedger, type Ledger } from './budget/ledger.ts';
import { listDeclaredAgents, resolveLimits } from './budget/limits.ts';
import { boundAcceptedTokens } from './budget/write-up.ts';
import type { Runtime, RuntimeOptions } from './runtime.ts';
import { findJobSecrets, type Setup } from './setup.ts';
import { StopSignals } from './stop-signals.ts';
import { ToolState } from './tool-state.ts';

/** Creates a runtime that continues the run in `record`. It opens no model and writes nothing yet. */
export async function openRuntime(store: Store, record: RunRecord, options: RuntimeOptions): Promise<Runtime> {
  const { runId, setup, bindings, env } = options;
  const limits = await resolveLimits(setup);
  const toolbox = new Toolbox({ inCode: bindings.tools, mcpServers: setup.mcpServers, baseDir: setup.baseDir, env });
  const secrets = [...findSecrets(env), ...toolbox.listSecrets(), ...findJobSecrets(setup, env)];
  const stops = new StopSignals(limits.seconds);
  const journal = new Journal({
    store,
    runId,
    isNew: record.start === undefined,
    mask: createMasker(secrets),
    onEvent: (event) => notifyListener(options.onEvent, event),
    onError: (error) => stops.stop({ code: 'fatal', message: getErrorMessage(error) }),
  });
  const ledger = await restoreLedger(journal, record, setup);
  const library = new SourceLibrary(journal, setup, { files: createFileStorage(store, secrets), ...options });
  const toolState = options.toolState ?? new ToolState();
  return {
    ...options,
    limits,
    journal,
    budget: createMemoryBudget(ledger, limits),
    stops,
    resources: new ResourceCache({ ...options, journal, store, toolbox }),
    library,
    webSearches: new WebSearches(journal, setup, env),
    toolState,
    secrets,
    async close() {
      stops.close();
      const agentsLiveOn = options.toolState !== undefined && stops.cause === undefined;
      await Promise.all([toolbox.close(), agentsLiveOn || toolState.end(ROOT)]);
    },
  };
}

/** Rebuilds the ledger from what the run has spent so far. */
export async function restoreLedger(blobs: Blobs, record: RunRecord, setup: Setup): Promise<Ledger> {
  const { usd, calls, subAgents } = record.spent;
  const agents = listDeclaredAgents(setup).length - 1 + subAgents;
  return createLedger({ usd, calls, agents }, await boundAcceptedTokens(blobs, record));
}

/**
 * Passes an event to the user's listener. An error in the listener becomes a warning, so that it cannot end the run.
 */
export function notifyListener(listener: RuntimeOptions['onEvent'], event: EventWithContent): void {
  const warn = (error: unknown): void =>
    process.emitWarning(`onEvent failed on ${event.type}: ${getErrorMessage(error)}`);
  try {
    const returned: unknown = listener?.(event);
    if (returned instanceof Promise) returned.catch(warn);
  } catch (error) {
    warn(error);
  }
}
