import ipaddr from 'ipaddr.js';

/** Where a download may go. `any` is for URLs that the user wrote; otherwise public addresses and these hosts. */
export type Reach = 'any' | { allowHosts: string[] };

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

/** Whether `url` may be fetched from `address`, the IP address that the connection goes to. */
export function mayReach(url: URL, address: string, reach: Reach): boolean {
  return isAllowedHost(url, reach) || isPublicAddress(address);
}

/** False for private, loopback, link-local, mapped, translated and reserved addresses, and for what is no address. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.parse(address);
  return parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || parsed.match(GLOBAL_IPV6));
}

export function isAllowedHost(url: URL, reach: Reach): boolean {
  return reach === 'any' || reach.allowHosts.some((entry) => matchesHost(url, entry));
}

/** An entry `host:port` matches only that port, and `host` matches every port unless `needsPort` is set. */
export function matchesHost(url: URL, entry: string, { needsPort = false } = {}): boolean {
  const host = ipaddr.IPv6.isValid(entry) ? `[${entry}]` : entry.trim();
  if (!URL.canParse(`http://${host}`) || new URL(`http://${host}`).hostname !== url.hostname) return false;
  const port = /:(\d+)$/.exec(host)?.[1];
  return port === undefined ? !needsPort : port === (url.port || (url.protocol === 'https:' ? '443' : '80'));
}
