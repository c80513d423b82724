import { computeRopeFactors, type LlamaConfig } from './config.ts';
import type { TensorInfo } from './gguf.ts';
import { BLOCK, type Quantization } from './quantize.ts';
import { ConversionError } from './repository-file.ts';
import { readWeights, type StoredTensor } from './safetensors.ts';

export interface PlannedTensor extends TensorInfo {
  /** Gives the weights in GGUF's order, a few rows at a time. */
  read(): AsyncIterable<Float32Array> | Iterable<Float32Array>;
}

interface Mapping {
  source: string;
  name: string;
  shape: number[];
  /** The rows of one attention head, in a tensor whose output is rotated. */
  rotaryRows?: number;
}

/** About 4 MB of a tensor is in memory at once, however large the model is. */
const CHUNK_WEIGHTS = 2 ** 20;
const OUTPUT = 'lm_head.weight';

/** The tensors of the GGUF file. Every stored tensor must be accounted for, or the model would compute something else. */
export function planTensors(
  config: LlamaConfig,
  stored: Map<string, StoredTensor>,
  quantization: Quantization,
): PlannedTensor[] {
  const isTied = config.tie_word_embeddings;
  const mappings = listMappings(config).filter(({ source }) => source !== OUTPUT || !isTied);
  const known = new Set([OUTPUT, ...mappings.map(({ source }) => source)]);
  // Older checkpoints store the rotary frequencies, which llama.cpp computes itself.
  const stray = [...stored.keys()].find((name) => !known.has(name) && !name.endsWith('.rotary_emb.inv_freq'));
  if (stray) throw new ConversionError(`it has the tensor ${stray}, which a plain Llama model does not have`);

  const planned = mappings.map(({ source, name, shape, rotaryRows }): PlannedTensor => {
    const tensor = stored.get(source);
    if (!tensor) throw new ConversionError(`it lacks the tensor ${source}`);
    if (tensor.shape.join() !== shape.join()) {
      throw new ConversionError(`${source} has the shape [${tensor.shape}], but config.json implies [${shape}]`);
    }
    // The tensor that scores the next token loses most from four bits, so it always keeps eight.
    const scoresTokens = name === (isTied ? 'token_embd.weight' : 'output.weight');
    const fitsBlocks = shape[1] !== undefined && shape[1] % BLOCK === 0;
    const quantized = scoresTokens ? 'Q8_0' : quantization;
    return { name, shape, type: fitsBlocks ? quantized : 'F32', read: () => readRows(tensor, rotaryRows) };
  });
  if (config.rope.type !== 'llama3') return planned;
  const factors = computeRopeFactors(config);
  return [...planned, { name: 'rope_freqs.weight', shape: [factors.length], type: 'F32', read: () => [factors] }];
}

function listMappings(config: LlamaConfig): Mapping[] {
  const { vocab_size: vocabulary, hidden_size: width, intermediate_size: inner, head_dim: head } = config;
  const queries = config.num_attention_heads * head;
  const keys = config.num_key_value_heads * head;
  const layer: Mapping[] = [
    { source: 'input_layernorm', name: 'attn_norm', shape: [width] },
    { source: 'self_attn.q_proj', name: 'attn_q', shape: [queries, width], rotaryRows: head },
    { source: 'self_attn.k_proj', name: 'attn_k', shape: [keys, width], rotaryRows: head },
    { source: 'self_attn.v_proj', name: 'attn_v', shape: [keys, width] },
    { source: 'self_attn.o_proj', name: 'attn_output', shape: [width, queries] },
    { source: 'post_attention_layernorm', name: 'ffn_norm', shape: [width] },
    { source: 'mlp.gate_proj', name: 'ffn_gate', shape: [inner, width] },
    { source: 'mlp.up_proj', name: 'ffn_up', shape: [inner, width] },
    { source: 'mlp.down_proj', name: 'ffn_down', shape: [width, inner] },
  ];
  const layers = Array.from({ length: config.num_hidden_layers }, (_, index) =>
    layer.map(({ source, name, ...rest }) => ({
      source: `model.layers.${index}.${source}.weight`,
      name: `blk.${index}.${name}.weight`,
      ...rest,
    })),
  );
  return [
    { source: 'model.embed_tokens.weight', name: 'token_embd.weight', shape: [vocabulary, width] },
    ...layers.flat(),
    { source: 'model.norm.weight', name: 'output_norm.weight', shape: [width] },
    { source: OUTPUT, name: 'output.weight', shape: [vocabulary, width] },
  ];
}

async function* readRows(tensor: StoredTensor, rotaryRows: number | undefined): AsyncGenerator<Float32Array> {
  const [rows = 0, columns = 1] = tensor.shape;
  const step = rotaryRows ?? Math.ceil(CHUNK_WEIGHTS / columns);
  for (let row = 0; row < rows; row += step) {
    const weights = await readWeights(tensor, row * columns, Math.min(step, rows - row) * columns);
    yield rotaryRows ? interleaveHalves(weights, columns) : weights;
  }
}

/** Transformers rotates each row of a head's first half with one of its second half. llama.cpp rotates neighbours. */
function interleaveHalves(head: Float32Array, columns: number): Float32Array {
  const interleaved = new Float32Array(head.length);
  const rows = head.length / columns;
  for (let row = 0; row < rows; row++) {
    const from = Math.floor(row / 2) + (row % 2) * (rows / 2);
    interleaved.set(head.subarray(from * columns, (from + 1) * columns), row * columns);
  }
  return interleaved;
}
