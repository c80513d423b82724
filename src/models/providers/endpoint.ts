import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import { fillVariables } from '../../boundary/variables.ts';
import { splitModelId } from '../choose.ts';
import { readVariable } from '../env.ts';
import type { CustomProviders, Env } from '../model.ts';
import type { Provider } from './provider.ts';
import { OPENAI_COMPATIBLE, PROVIDERS } from './registry.ts';

export interface Endpoint {
  provider: Provider;
  url: URL;
  apiKey?: string;
}

/** Finds the address and key of a model. A missing or malformed one is refused, with the variable to set. */
export function resolveEndpoint(
  id: string,
  { env, chosen, providers = {} }: { env: Env; chosen: string; providers?: CustomProviders },
): Endpoint {
  const { prefix } = splitModelId(id);
  const custom = Object.hasOwn(providers, prefix) ? providers[prefix] : undefined;
  if (custom) return resolveCustom(`providers.${prefix}`, custom, env);
  const provider = PROVIDERS.get(prefix);
  if (!provider) throw new BrieftreeError('bad-usage', `${id} is the id of a model object. Pass the object itself.`);

  const isChosen = chosen.startsWith(`${prefix}/`);
  const keyVariables = [...(isChosen ? ['LLM_API_KEY'] : []), ...provider.keyVariables];
  const urlVariables = [...(isChosen ? ['LLM_BASE_URL'] : []), ...provider.urlVariables];
  const firstSet = (variables: string[]): string => variables.find((one) => readVariable(env, one)) ?? id;

  const apiKey = readVariable(env, ...keyVariables);
  if (!apiKey && provider.needsKey) {
    throw new BrieftreeError('bad-usage', `${id} needs a key. Set ${keyVariables.toReversed().join(' or ')}.`);
  }
  checkKey(apiKey, firstSet(keyVariables));
  const address =
    readVariable(env, ...urlVariables) ?? (typeof provider.url === 'function' ? provider.url(env) : provider.url);
  if (!address) throw new BrieftreeError('bad-usage', `${id} needs the address of its server. ${provider.urlAdvice}`);
  return { provider, apiKey, url: parseAddress(address, firstSet(urlVariables)) };
}

function resolveCustom(where: string, written: CustomProviders[string], env: Env): Endpoint {
  const fill = (text: string): string => {
    try {
      return fillVariables(text, env).trim();
    } catch (error) {
      throw new BrieftreeError('bad-usage', `${where} cannot be used: ${getErrorMessage(error)}.`);
    }
  };
  const apiKey = written.apiKey && fill(written.apiKey);
  checkKey(apiKey, `${where}.apiKey`);
  return { provider: OPENAI_COMPATIBLE, apiKey, url: parseAddress(fill(written.baseUrl), `${where}.baseUrl`) };
}

function checkKey(key: string | undefined, where: string): void {
  if (key && /[^ -~]/.test(key)) {
    throw new BrieftreeError('bad-usage', `${where} holds a character that no key has. Copy the key again.`);
  }
}

function parseAddress(address: string, where: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new BrieftreeError(
    'bad-usage',
    `${where} must be an http:// or https:// address with no password in it, such as http://127.0.0.1:8080/v1.`,
  );
}
