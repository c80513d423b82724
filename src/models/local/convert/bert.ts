import { z } from 'zod';
import type { Hub } from '../hub.ts';
import { describeBertTokenizer } from './bert-tokenizer.ts';
import type { Metadata } from './gguf.ts';
import { ConversionError, Count, parseRepositoryFile, readTokenizerFile } from './repository-file.ts';
import { type Conversion, mapTensors, type TensorMapping } from './tensors.ts';

const Config = z.object({
  vocab_size: Count.max(2 ** 21),
  hidden_size: Count,
  intermediate_size: Count,
  num_hidden_layers: Count.max(512),
  num_attention_heads: Count,
  max_position_embeddings: Count.default(512),
  type_vocab_size: Count.default(2),
  layer_norm_eps: z.number().positive().default(1e-12),
  hidden_act: z.literal('gelu').default('gelu'),
  position_embedding_type: z.literal('absolute').default('absolute'),
});
type BertConfig = z.infer<typeof Config>;

const Modules = z.array(z.object({ path: z.string().regex(/^(\w[\w.+-]*)?$/), type: z.string() }));
const Pooling = z.object({
  pooling_mode_mean_tokens: z.boolean().optional(),
  pooling_mode_cls_token: z.boolean().optional(),
});

/** The numbers by which GGUF says how the vectors of a text's tokens become one. */
const POOLING_TYPES = { mean: 1, firstToken: 2 };

/** Prepares to convert a BERT model in the layout of sentence-transformers, which makes embeddings. */
export async function prepareBert(hub: Hub, configText: string): Promise<Conversion> {
  const config = parseRepositoryFile('config.json', configText, Config);
  const metadata: Metadata = {
    'general.architecture': { type: 'string', value: 'bert' },
    'bert.block_count': { type: 'uint32', value: config.num_hidden_layers },
    'bert.context_length': { type: 'uint32', value: config.max_position_embeddings },
    'bert.embedding_length': { type: 'uint32', value: config.hidden_size },
    'bert.feed_forward_length': { type: 'uint32', value: config.intermediate_size },
    'bert.attention.head_count': { type: 'uint32', value: config.num_attention_heads },
    'bert.attention.layer_norm_epsilon': { type: 'float32', value: config.layer_norm_eps },
    'bert.attention.causal': { type: 'bool', value: false },
    'bert.pooling_type': { type: 'uint32', value: await readPoolingType(hub) },
    'tokenizer.ggml.token_type_count': { type: 'uint32', value: config.type_vocab_size },
    ...describeBertTokenizer(await readTokenizerFile(hub), config.vocab_size),
  };
  return {
    metadata,
    planTensors(stored, quantization) {
      const mappings = listMappings(config);
      const known = new Set(mappings.map(({ source }) => source));
      // Transformers stores a pooler, which sentence-transformers does not use.
      const stray = [...stored.keys()].find((name) => !known.has(name) && !name.startsWith('pooler.'));
      if (stray) throw new ConversionError(`it has the tensor ${stray}, which a plain BERT model does not have`);
      return mapTensors(mappings, stored, quantization);
    },
  };
}

async function readPoolingType(hub: Hub): Promise<number> {
  const modules = parseRepositoryFile('modules.json', (await hub.readText('modules.json')) ?? '[]', Modules);
  const other = modules.find(({ type }) => !/\.(Transformer|Pooling|Normalize)$/.test(type));
  if (other) throw new ConversionError(`it has the module ${other.type}, which llama.cpp would leave out`);
  const folder = modules.find(({ type }) => type.endsWith('.Pooling'))?.path;
  if (!folder) throw new ConversionError('it has no pooling in modules.json, so it was not trained to make embeddings');

  const file = `${folder}/config.json`;
  const pooling = parseRepositoryFile(file, (await hub.readText(file)) ?? '{}', Pooling);
  if (pooling.pooling_mode_mean_tokens) return POOLING_TYPES.mean;
  if (pooling.pooling_mode_cls_token) return POOLING_TYPES.firstToken;
  throw new ConversionError('its pooling is neither the mean nor the first token');
}

function listMappings(config: BertConfig): TensorMapping[] {
  const { hidden_size: width, intermediate_size: inner } = config;
  const withBias = (source: string, name: string, shape: number[]): TensorMapping[] => [
    { source: `${source}.weight`, name: `${name}.weight`, shape },
    { source: `${source}.bias`, name: `${name}.bias`, shape: shape.slice(0, 1) },
  ];
  const lookup = (source: string, name: string, rows: number): TensorMapping => ({
    source: `embeddings.${source}.weight`,
    name: `${name}.weight`,
    shape: [rows, width],
  });
  const layer: [source: string, name: string, shape: number[]][] = [
    ['attention.self.query', 'attn_q', [width, width]],
    ['attention.self.key', 'attn_k', [width, width]],
    ['attention.self.value', 'attn_v', [width, width]],
    ['attention.output.dense', 'attn_output', [width, width]],
    ['attention.output.LayerNorm', 'attn_output_norm', [width]],
    ['intermediate.dense', 'ffn_up', [inner, width]],
    ['output.dense', 'ffn_down', [width, inner]],
    ['output.LayerNorm', 'layer_output_norm', [width]],
  ];
  const layers = Array.from({ length: config.num_hidden_layers }, (_, index) =>
    layer.flatMap(([source, name, shape]) =>
      withBias(`encoder.layer.${index}.${source}`, `blk.${index}.${name}`, shape),
    ),
  );
  return [
    lookup('word_embeddings', 'token_embd', config.vocab_size),
    // llama.cpp adds these two as they are, so they cannot be quantised.
    { ...lookup('position_embeddings', 'position_embd', config.max_position_embeddings), type: 'F32' },
    { ...lookup('token_type_embeddings', 'token_types', config.type_vocab_size), type: 'F32' },
    ...withBias('embeddings.LayerNorm', 'token_embd_norm', [width]),
    ...layers.flat(),
  ];
}
