import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { createRoutes, type ViewerOptions } from './routes.ts';

const HOST = '127.0.0.1';

export interface Viewer {
  url: string;
  close(): Promise<void>;
}

/** Serves the runs of a store on loopback. Port 0 takes a free one. */
export async function startViewer({ port, ...options }: ViewerOptions & { port: number }): Promise<Viewer> {
  const server = createServer(getRequestListener(createRoutes(options).fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, HOST), 'listening');
  } catch (cause) {
    const advice = 'Choose another with --port, or take a free one with --port 0.';
    const problem = (cause as NodeJS.ErrnoException).code === 'EADDRINUSE' ? 'it is in use' : getErrorMessage(cause);
    throw new BrieftreeError('bad-usage', `Cannot listen on port ${port}: ${problem.replace(/\.$/, '')}. ${advice}`, {
      cause,
    });
  }
  const bound = server.address() as AddressInfo;
  return {
    url: `http://${bound.address}:${bound.port}/`,
    async close(): Promise<void> {
      server.close();
      server.closeAllConnections();
      await once(server, 'close');
    },
  };
}
