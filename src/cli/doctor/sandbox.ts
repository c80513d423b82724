import { allowsNetwork, findSandbox } from '../../tools/sandbox.ts';
import type { CheckContext, Diagnosis } from './check.ts';

const APPROVAL = 'each command of the terminal tool needs approval, and then runs with all of your rights';

export async function checkSandbox({ env, run }: CheckContext): Promise<Diagnosis[]> {
  if (env.BRIEFTREE_SANDBOX === 'off') {
    return [{ status: 'note', message: `BRIEFTREE_SANDBOX is off, so ${APPROVAL}.` }];
  }
  const place = { workspace: run?.setup.workspace ?? process.cwd(), sandbox: run?.setup.sandbox, env };
  const subject = await findSandbox(place);
  if (subject) {
    const network = allowsNetwork(place) ? 'with' : 'without';
    return [{ status: 'ok', subject, message: `Commands of the terminal tool run in it, ${network} the network.` }];
  }

  const types = Object.values(run?.setup.types ?? {});
  const isNeeded = types.some(({ tools = [] }) => tools.some(({ name }) => name === 'terminal'));
  const fix =
    process.platform === 'linux'
      ? 'Install bubblewrap (apt install bubblewrap) and allow it user namespaces'
      : 'Run brieftree on Linux with bubblewrap';
  const message = `No sandbox works here, so ${APPROVAL}. ${fix}, or set BRIEFTREE_SANDBOX=off to accept that.`;
  return [{ status: isNeeded ? 'fault' : 'note', message }];
}
