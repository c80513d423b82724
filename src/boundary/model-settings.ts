import { isObject, type JsonObject } from './json.ts';

export const REASONING_EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh'] as const;

/** How much a model should reason before it replies. */
export type ReasoningEffort = (typeof REASONING_EFFORTS)[number];

/** How a model is called. A setting that is left out takes the provider's default. */
export interface ModelSettings {
  temperature?: number;
  topP?: number;
  seed?: number;
  /** How hard the model thinks before it answers. Each provider gets it in its own form. */
  reasoning?: ReasoningEffort;
  /** More HTTP headers. A value may hold `${VARIABLES}`, which are filled in for each request and never stored. */
  headers?: Readonly<Record<string, string>>;
  /** The AI SDK's own options, by provider. They win over the other settings. */
  providerOptions?: Readonly<Record<string, JsonObject>>;
}

/** A model with its settings. */
export interface ModelChoice {
  model: string;
  settings?: ModelSettings;
}

/**
 * The settings of `model`: those that it inherits, with its own laid over them key by key. Headers may hold a
 * provider's secrets, so they are inherited only from a model of the same provider.
 */
export function inheritSettings(parent: ModelChoice, { model, settings }: ModelChoice): ModelSettings | undefined {
  if (!parent.settings) return settings;
  const { headers, ...portable } = parent.settings;
  const inherited = isSameProvider(parent.model, model) ? parent.settings : portable;
  return mergeDeep<ModelSettings>(inherited, settings ?? {});
}

export function isSameProvider(a: string, b: string): boolean {
  return a.split('/')[0] === b.split('/')[0];
}

/** Lays `over` on `base`. Objects are merged at every level, and any other value replaces the one below it. */
export function mergeDeep<T extends object>(base: T, over: T): T {
  const merged = new Map<string, unknown>(Object.entries(base));
  for (const [key, value] of Object.entries(over)) {
    const below = merged.get(key);
    if (value !== undefined) merged.set(key, isObject(below) && isObject(value) ? mergeDeep(below, value) : value);
  }
  return Object.fromEntries(merged) as T;
}
