import { BrieftreeError } from '../../boundary/errors.ts';
import type { Ref } from '../../boundary/json.ts';
import { Blobs } from '../../journal/blobs.ts';
import { withStore } from '../../journal/open-store.ts';
import { parseRow } from '../../journal/rows.ts';
import { findRun, RUN_KEY } from '../../journal/runs.ts';
import type { Setup } from '../../runtime/setup.ts';
import { CLIENT_TASK } from '../../runtime/steps/client.ts';

/** Finds the conversation that `name` gives the id of, or else the one that was last worked in. */
export function findConversation(name: string | undefined): Promise<{ id: string; setup: Setup }> {
  return withStore({}, async (store) => {
    const wanted = name === undefined ? undefined : await findRun(store, name);
    const blobs = new Blobs(store);
    for (const { event } of (await store.find(RUN_KEY, wanted)).map(parseRow).reverse()) {
      if (event.type !== 'run.started' || event.name === CLIENT_TASK) continue;
      const setup = await blobs.get(event.setup as Ref<Setup>);
      if (setup.kind === 'conversation') return { id: event.runId, setup };
    }
    const problem = wanted ? `Run ${wanted} is not a conversation.` : 'There is no conversation here to continue.';
    throw new BrieftreeError('not-found', `${problem} Start one with \`brieftree ask\`.`);
  });
}
