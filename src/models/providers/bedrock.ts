import type { AmazonBedrockProvider } from '@ai-sdk/amazon-bedrock';
import { BrieftreeError } from '../../boundary/errors.ts';
import { explainMissing } from '../../boundary/optional-package.ts';
import { readVariable } from '../env.ts';
import type { Env } from '../model.ts';
import type { Connection } from './connection.ts';
import type { Provider } from './provider.ts';

const PACKAGE = '@ai-sdk/amazon-bedrock@4.0.186';

/** Amazon Bedrock's Converse API, with an API key or with requests signed by AWS credentials. */
export const BEDROCK: Provider = {
  keyVariables: ['AWS_BEARER_TOKEN_BEDROCK'],
  urlVariables: ['AWS_ENDPOINT_URL_BEDROCK_RUNTIME'],
  needsKey: false,
  url: (env) => `https://bedrock-runtime.${readRegion(env)}.amazonaws.com`,
  load: async (name, connection, env) => (await createClient(name, connection, env))(name),
  loadEmbedding: async (name, connection, env) => (await createClient(name, connection, env)).embedding(name),
};

async function createClient(
  name: string,
  { apiKey, ...connection }: Connection,
  env: Env,
): Promise<AmazonBedrockProvider> {
  const { createAmazonBedrock } = await import('@ai-sdk/amazon-bedrock').catch(
    explainMissing(`bedrock/${name}`, [PACKAGE]),
  );
  // An empty key keeps the package from looking for one in `process.env`, which need not be the run's environment.
  const credentials = apiKey ? { apiKey } : { apiKey: '', ...readCredentials(name, env), region: readRegion(env) };
  return createAmazonBedrock({ ...connection, ...credentials });
}

function readRegion(env: Env): string {
  const region = readVariable(env, 'AWS_REGION', 'AWS_DEFAULT_REGION');
  if (region) return region;
  throw new BrieftreeError('bad-usage', 'Amazon Bedrock needs a region. Set AWS_REGION, such as us-east-1.');
}

function readCredentials(
  name: string,
  env: Env,
): { accessKeyId: string; secretAccessKey: string; sessionToken?: string } {
  const accessKeyId = readVariable(env, 'AWS_ACCESS_KEY_ID');
  const secretAccessKey = readVariable(env, 'AWS_SECRET_ACCESS_KEY');
  if (accessKeyId && secretAccessKey) {
    return { accessKeyId, secretAccessKey, sessionToken: readVariable(env, 'AWS_SESSION_TOKEN') };
  }
  throw new BrieftreeError(
    'bad-usage',
    `bedrock/${name} needs a key. Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. ` +
      'For a profile or single sign-on, `aws configure export-credentials --format env` prints those.',
  );
}
