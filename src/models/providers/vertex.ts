import type { ProviderV3 } from '@ai-sdk/provider';
import { BrieftreeError } from '../../boundary/errors.ts';
import { explainMissing } from '../../boundary/optional-package.ts';
import { readVariable } from '../env.ts';
import type { Env } from '../model.ts';
import type { Connection } from './connection.ts';
import type { Provider } from './provider.ts';

const PACKAGE = '@ai-sdk/google-vertex@4.0.208';

/** Gemini and Claude on Google's Vertex AI, with application default credentials or, for Gemini, an API key. */
export const VERTEX: Provider = {
  keyVariables: ['GOOGLE_VERTEX_API_KEY'],
  urlVariables: [],
  needsKey: false,
  url(env) {
    const location = readLocation(env);
    if (location === 'global') return 'https://aiplatform.googleapis.com';
    const isMultiRegion = !location.includes('-');
    return `https://${isMultiRegion ? `aiplatform.${location}.rep` : `${location}-aiplatform`}.googleapis.com`;
  },
  load: async (name, connection, env) => (await createClient(name, connection, env)).languageModel(name),
  loadEmbedding: async (name, connection, env) => (await createClient(name, connection, env)).embeddingModel(name),
};

async function createClient(name: string, { baseURL, apiKey, fetch }: Connection, env: Env): Promise<ProviderV3> {
  const explain = explainMissing(`vertex/${name}`, [PACKAGE]);
  const { createVertex } = await import('@ai-sdk/google-vertex').catch(explain);
  const { createVertexAnthropic } = await import('@ai-sdk/google-vertex/anthropic').catch(explain);
  const isClaude = name.startsWith('claude');
  if (apiKey && !isClaude) return createVertex({ apiKey, fetch, baseURL: `${baseURL}/v1/publishers/google` });

  const project = readVariable(env, 'GOOGLE_VERTEX_PROJECT', 'GOOGLE_CLOUD_PROJECT');
  if (!project) {
    const fix = 'Set GOOGLE_VERTEX_PROJECT, and sign in with `gcloud auth application-default login`';
    const orKey = isClaude ? '' : '; or set GOOGLE_VERTEX_API_KEY';
    throw new BrieftreeError('bad-usage', `vertex/${name} needs a project. ${fix}${orKey}.`);
  }
  const location = readLocation(env);
  const googleAuthOptions = { projectId: project, keyFile: readVariable(env, 'GOOGLE_APPLICATION_CREDENTIALS') };
  const options = { project, location, googleAuthOptions, fetch };
  const publishers = `projects/${project}/locations/${location}/publishers`;
  // An empty key keeps the package from looking for one in `process.env`, which need not be the run's environment.
  return isClaude
    ? createVertexAnthropic({ ...options, baseURL: `${baseURL}/v1/${publishers}/anthropic/models` })
    : createVertex({ ...options, apiKey: '', baseURL: `${baseURL}/v1beta1/${publishers}/google` });
}

function readLocation(env: Env): string {
  return readVariable(env, 'GOOGLE_VERTEX_LOCATION', 'GOOGLE_CLOUD_LOCATION') ?? 'global';
}
