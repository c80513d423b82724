import type { Hub } from '../hub.ts';
import { computeRopeFactors, describeArchitecture, type LlamaConfig, parseConfig } from './llama-config.ts';
import { describeTokenizer } from './llama-tokenizer.ts';
import { ConversionError, readTokenizerFile } from './repository-file.ts';
import { type Conversion, mapTensors, type TensorMapping } from './tensors.ts';

const OUTPUT = 'lm_head.weight';

/** Prepares to convert a Llama model, which writes text. */
export async function prepareLlama(hub: Hub, configText: string): Promise<Conversion> {
  const config = parseConfig(configText);
  const tokenizer = await readTokenizerFile(hub);
  const settings = await hub.readText('tokenizer_config.json');
  const chatTemplate = await hub.readText('chat_template.jinja');
  return {
    metadata: { ...describeArchitecture(config), ...describeTokenizer({ tokenizer, settings, chatTemplate }, config) },
    planTensors(stored, quantization) {
      const mappings = listMappings(config);
      const known = new Set([OUTPUT, ...mappings.map(({ source }) => source)]);
      // Older checkpoints store the rotary frequencies, which llama.cpp computes itself.
      const stray = [...stored.keys()].find((name) => !known.has(name) && !name.endsWith('.rotary_emb.inv_freq'));
      if (stray) throw new ConversionError(`it has the tensor ${stray}, which a plain Llama model does not have`);

      const planned = mapTensors(mappings, stored, quantization);
      if (config.rope.type !== 'llama3') return planned;
      const factors = computeRopeFactors(config);
      return [...planned, { name: 'rope_freqs.weight', shape: [factors.length], type: 'F32', read: () => [factors] }];
    },
  };
}

function listMappings(config: LlamaConfig): TensorMapping[] {
  const { vocab_size: vocabulary, hidden_size: width, intermediate_size: inner, head_dim: head } = config;
  const queries = config.num_attention_heads * head;
  const keys = config.num_key_value_heads * head;
  const layer: TensorMapping[] = [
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
  const input = { source: 'model.embed_tokens.weight', name: 'token_embd.weight', shape: [vocabulary, width] };
  const output = { source: OUTPUT, name: 'output.weight', shape: [vocabulary, width] };
  const body = [...layers.flat(), { source: 'model.norm.weight', name: 'output_norm.weight', shape: [width] }];
  // The tensor that scores the next token loses most from four bits, so it always keeps eight.
  return config.tie_word_embeddings
    ? [{ ...input, type: 'Q8_0' }, ...body]
    : [input, ...body, { ...output, type: 'Q8_0' }];
}
