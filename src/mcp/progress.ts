import type { ServerContext } from '@modelcontextprotocol/server';
import type { RunEvent } from '../journal/events.ts';

/** Clients give up on a request that stays silent, and one model call can take minutes. */
const HEARTBEAT_MS = 2000;

/** Sends progress for as long as `work` takes: regularly, and for the events that it passes to `report`. */
export async function withProgress<T>(
  { mcpReq }: ServerContext,
  work: (report: (event: RunEvent) => void) => Promise<T>,
): Promise<T> {
  const progressToken = mcpReq._meta?.progressToken;
  let progress = 0;
  let heartbeatMessage = 'Working';
  const send = (message: string): void => {
    if (progressToken === undefined || mcpReq.signal.aborted) return;
    const params = { progressToken, progress: ++progress, message };
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {}); // The client may have disconnected.
  };
  const heartbeat = setInterval(() => send(heartbeatMessage), HEARTBEAT_MS);
  try {
    return await work((event) => {
      if (event.type === 'run.started') heartbeatMessage = `Working on run ${event.runId}`;
      if (event.type === 'call.ended' && !event.reviewer) send(`${event.boundaryId}: turn ${event.turn}`);
      if (event.type === 'boundary.ended') send(`${event.boundaryId}: ${event.outcome.status}`);
    });
  } finally {
    clearInterval(heartbeat);
  }
}
