import { Headers } from 'undici';
import { getErrorMessage } from '../../boundary/errors.ts';
import { fillVariables } from '../../boundary/variables.ts';
import { MANIFEST } from '../../this-package.ts';
import { isAllowedHost, matchesHost, type Reach } from './reach.ts';
import type { WebSettings } from './settings.ts';

const { name, version } = MANIFEST;
const ACCEPT = 'text/html, application/pdf, application/json, text/*, */*;q=0.5';

export interface HeaderOptions {
  reach: Reach;
  web?: WebSettings;
  /** Gives `BRIEFTREE_USER_AGENT` and the variables in `web`. Default: `process.env`. */
  env?: Record<string, string | undefined>;
}

/** The headers of a request to `url`. `earlier` lists the URLs whose redirects led to it. */
export function buildHeaders(url: URL, earlier: URL[], { reach, web = {}, env = process.env }: HeaderOptions): Headers {
  const headers = new Headers({ 'user-agent': `${name}/${version}`, accept: ACCEPT });
  const set = (header: string, written: string, setting: string): void => {
    const value = fillSetting(written, setting, env);
    try {
      headers.set(header, value);
    } catch {
      // The original error quotes the value, which may be a secret.
      throw new Error(`${setting} holds a line break or another character that a header cannot carry. Use ASCII.`);
    }
  };

  if (web.userAgent) set('user-agent', web.userAgent, '`web.userAgent`');
  else if (env.BRIEFTREE_USER_AGENT) set('user-agent', env.BRIEFTREE_USER_AGENT, 'BRIEFTREE_USER_AGENT');
  if (!maySendHostHeaders(url, earlier, reach)) return headers;
  for (const [host, values] of Object.entries(web.headers ?? {})) {
    // A redirect to another port leads to another server, which gets headers only from an entry that names the port.
    const needsPort = url.port !== '' && url.host !== (earlier[0] ?? url).host;
    if (!matchesHost(url, host, { needsPort })) continue;
    for (const [header, value] of Object.entries(values))
      set(header, value, `${header} in \`web.headers\` for ${host}`);
  }
  return headers;
}

/** Headers may be secret, so neither a redirect from https nor a model's choice of URL takes them to plain http. */
function maySendHostHeaders(url: URL, earlier: URL[], reach: Reach): boolean {
  if (url.protocol === 'https:') return true;
  return isAllowedHost(url, reach) && earlier.every(({ protocol }) => protocol === 'http:');
}

function fillSetting(written: string, setting: string, env: NonNullable<HeaderOptions['env']>): string {
  try {
    return fillVariables(written, env);
  } catch (error) {
    throw new Error(`${getErrorMessage(error)}, and ${setting} needs it. Set it, and try again.`);
  }
}
