import { z } from 'zod';
import type { Metadata } from './gguf.ts';
import { ConversionError, Count, parseRepositoryFile } from './repository-file.ts';

const Positive = z.number().positive();
/** Of several ids for one role, llama.cpp takes one, and knows the other end tokens by their text. */
const TokenId = z.union([z.int(), z.array(z.int()).transform(([first]) => first)]).nullish();

const Rope = z.object({
  rope_type: z.string().optional(),
  type: z.string().optional(),
  rope_theta: Positive.optional(),
  factor: Positive.default(1),
  low_freq_factor: Positive.default(1),
  high_freq_factor: Positive.default(4),
  original_max_position_embeddings: Count.default(8192),
});

/** The defaults are those of LlamaConfig in transformers, whose version 5 moved the rope's keys to `rope_parameters`. */
const Config = z
  .object({
    vocab_size: Count.max(2 ** 21),
    hidden_size: Count,
    intermediate_size: Count,
    num_hidden_layers: Count.max(512),
    num_attention_heads: Count,
    num_key_value_heads: Count.nullish(),
    head_dim: Count.nullish(),
    max_position_embeddings: Count.default(2048),
    rms_norm_eps: Positive.default(1e-6),
    hidden_act: z.string().default('silu'),
    tie_word_embeddings: z.boolean().default(false),
    rope_theta: Positive.nullish(),
    rope_scaling: Rope.nullish(),
    rope_parameters: Rope.nullish(),
    bos_token_id: TokenId,
    eos_token_id: TokenId,
  })
  .transform(({ rope_theta, rope_scaling, rope_parameters, ...config }) => {
    const rope = rope_scaling ?? rope_parameters ?? Rope.parse({});
    return {
      ...config,
      num_key_value_heads: config.num_key_value_heads ?? config.num_attention_heads,
      head_dim: config.head_dim ?? Math.floor(config.hidden_size / config.num_attention_heads),
      rope: { ...rope, type: rope.rope_type ?? rope.type ?? 'default', theta: rope.rope_theta ?? rope_theta ?? 10_000 },
    };
  });

export type LlamaConfig = z.infer<typeof Config>;

/** Reads config.json, and refuses by name whatever llama.cpp's Llama would compute differently. */
export function parseConfig(text: string): LlamaConfig {
  const config = parseRepositoryFile('config.json', text, Config);
  if (config.hidden_act !== 'silu') {
    throw new ConversionError(`its activation is ${config.hidden_act}, and only silu can be converted`);
  }
  if (!['default', 'linear', 'llama3'].includes(config.rope.type)) {
    throw new ConversionError(`its rope scaling is ${config.rope.type}, and only linear and llama3 can be converted`);
  }
  return config;
}

export function describeArchitecture(config: LlamaConfig): Metadata {
  const { rope } = config;
  return {
    'general.architecture': { type: 'string', value: 'llama' },
    'llama.vocab_size': { type: 'uint32', value: config.vocab_size },
    'llama.block_count': { type: 'uint32', value: config.num_hidden_layers },
    'llama.context_length': { type: 'uint32', value: config.max_position_embeddings },
    'llama.embedding_length': { type: 'uint32', value: config.hidden_size },
    'llama.feed_forward_length': { type: 'uint32', value: config.intermediate_size },
    'llama.attention.head_count': { type: 'uint32', value: config.num_attention_heads },
    'llama.attention.head_count_kv': { type: 'uint32', value: config.num_key_value_heads },
    'llama.attention.key_length': { type: 'uint32', value: config.head_dim },
    'llama.attention.value_length': { type: 'uint32', value: config.head_dim },
    'llama.attention.layer_norm_rms_epsilon': { type: 'float32', value: config.rms_norm_eps },
    'llama.rope.dimension_count': { type: 'uint32', value: config.head_dim },
    'llama.rope.freq_base': { type: 'float32', value: rope.theta },
    ...(rope.type === 'linear' && {
      'llama.rope.scaling.type': { type: 'string', value: 'linear' },
      'llama.rope.scaling.factor': { type: 'float32', value: rope.factor },
    }),
  };
}

/**
 * What llama3 scaling divides each rotary frequency by. Waves that are short beside the original window are left
 * alone, long ones are slowed by the whole factor, and those in between are blended.
 */
export function computeRopeFactors({ rope, head_dim }: LlamaConfig): Float32Array {
  const { theta, factor, low_freq_factor: low, high_freq_factor: high } = rope;
  return Float32Array.from({ length: head_dim / 2 }, (_, pair) => {
    const turns = rope.original_max_position_embeddings / (2 * Math.PI * theta ** ((2 * pair) / head_dim));
    const unscaledShare = Math.min(1, Math.max(0, (turns - low) / (high - low)));
    return 1 / (unscaledShare + (1 - unscaledShare) / factor);
  });
}
