import type { EmbeddingModelV3, LanguageModelV3 } from '@ai-sdk/provider';
import type { Env } from '../model.ts';
import type { Connection } from './connection.ts';

/** What a prefix such as `anthropic/` stands for. */
export interface Provider {
  /** The variables that usually hold its key and its address. */
  keyVariables: string[];
  urlVariables: string[];
  needsKey: boolean;
  /** The provider's default address. For a cloud it depends on environment variables, which may be unset. */
  url?: string | ((env: Env) => string | undefined);
  /** What to set when the address is missing. */
  urlAdvice?: string;
  /** The path of the API, for an address that is given as a bare host. */
  path?: string;
  /** Used when no model is named and this provider's key is set. */
  defaultModel?: string;
  /** Loads only this provider's package. */
  load(name: string, connection: Connection, env: Env): Promise<LanguageModelV3>;
  /** Absent if the provider has no embedding models. */
  loadEmbedding?(name: string, connection: Connection, env: Env): Promise<EmbeddingModelV3>;
}
