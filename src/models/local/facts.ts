import type { ModelFacts } from '../model.ts';

/**
 * This model is licensed under Apache-2.0, comes from its own publisher, takes about 1.1 GB and spends no CPU time on
 * thinking.
 */
export const DEFAULT_LOCAL_MODEL = 'local/Qwen/Qwen2.5-1.5B-Instruct-GGUF/qwen2.5-1.5b-instruct-q4_k_m.gguf';

/** These are tried in order when no model is named. The last is small, and mirrors that carry no GGUF files have it. */
export const DEFAULT_LOCAL_MODELS = [DEFAULT_LOCAL_MODEL, 'local/HuggingFaceTB/SmolLM2-360M-Instruct:Q4_0'] as const;

/** The reason that is given for the model when neither the user nor a key has chosen one. */
export const NO_MODEL_NAMED = 'no model is named and no key is set';

export const INSTALL_COMMAND = 'npm install node-llama-cpp@3.21.1';

export function isLocalModel(id: string): boolean {
  return id.startsWith('local/');
}

/** The bounds are what a CPU can read and write in reasonable time, not what the model was trained on. */
export function localFacts(id: string): ModelFacts {
  return { id, contextTokens: 8192, maxOutputTokens: 1024, price: () => 0, worstPrice: () => 0 };
}
