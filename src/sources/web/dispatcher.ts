import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction } from 'node:net';
import { type Dispatcher, EnvHttpProxyAgent, Pool } from 'undici';
import { isAllowedHost, mayReach, type Reach } from './reach.ts';

/**
 * A dispatcher for one request to `url`, directly or through the environment's proxy. Either way the connection goes
 * to an address that was checked, and the name is never looked up again, so a second answer from DNS changes nothing.
 */
export function createDispatcher(url: URL, reach: Reach): Dispatcher {
  if (isAllowedHost(url, reach)) return new EnvHttpProxyAgent();
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const check = (address: string): void => {
    if (mayReach(url, address, reach)) return;
    throw new Error(`${url.host} is not a public address, and the job does not allow that host.`);
  };
  // Node calls no lookup for a literal address.
  if (isIP(host)) check(host);

  const checkedAddresses = async (): Promise<[LookupAddress, ...LookupAddress[]]> => {
    const [first, ...others] = await lookup(host, { all: true });
    if (!first) throw new Error(`${host} has no address.`);
    for (const { address } of [first, ...others]) check(address);
    return [first, ...others];
  };
  const checkedLookup: LookupFunction = (_host, options, done) => {
    checkedAddresses().then(
      (all) => (options.all ? done(null, all) : done(null, all[0].address, all[0].family)),
      (error: Error) => done(error, ''),
    );
  };

  /** Asks the proxy for a tunnel to the address, since given the name it would look that up for itself. */
  class PinnedTunnel extends Pool {
    override async connect(options: Dispatcher.ConnectOptions): Promise<Dispatcher.ConnectData> {
      const all = await checkedAddresses();
      const { address, family } = all.find((found) => found.family === 4) ?? all[0];
      const port = url.port || (url.protocol === 'https:' ? 443 : 80);
      const authority = `${family === 6 ? `[${address}]` : address}:${port}`;
      return super.connect({ ...options, path: authority, headers: { ...options.headers, host: authority } });
    }
  }

  return new EnvHttpProxyAgent({
    connect: { lookup: checkedLookup },
    proxyTunnel: true,
    clientFactory: (proxy, options) => new PinnedTunnel(proxy, options),
  });
}
