import type { OpenAIProvider } from '@ai-sdk/openai';
import { readVariable } from '../env.ts';
import type { Connection } from './connection.ts';
import type { Provider } from './provider.ts';

/** Azure's v1 API is OpenAI's own, so it needs no package beyond OpenAI's. A model is named by its deployment. */
export const AZURE: Provider = {
  keyVariables: ['AZURE_OPENAI_API_KEY', 'AZURE_API_KEY'],
  urlVariables: ['AZURE_OPENAI_ENDPOINT'],
  needsKey: true,
  url(env) {
    const resource = readVariable(env, 'AZURE_RESOURCE_NAME');
    return resource && `https://${resource}.openai.azure.com`;
  },
  urlAdvice: 'Set AZURE_OPENAI_ENDPOINT, such as https://RESOURCE.openai.azure.com.',
  path: '/openai/v1',
  load: async (deployment, connection) => (await createClient(connection)).responses(deployment),
  loadEmbedding: async (deployment, connection) => (await createClient(connection)).embedding(deployment),
};

async function createClient({ baseURL, apiKey = '', fetch }: Connection): Promise<OpenAIProvider> {
  const { createOpenAI } = await import('@ai-sdk/openai');
  // The portal shows a deployment's whole address, in the form of the older API.
  const v1 = baseURL.replace(/(?<!\/)\/openai(\/.*)?$/, '/openai/v1');
  return createOpenAI({ name: 'azure', baseURL: v1, apiKey, headers: { 'api-key': apiKey }, fetch });
}
