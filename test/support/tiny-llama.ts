const WIDTH = 32;
const INNER = 64;
const VOCABULARY = 264;

/** The 256 characters by which byte-level BPE writes bytes. */
function byteCharacters() {
  let next = 256;
  const isShown = (byte) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  return Array.from({ length: 256 }, (_, byte) => String.fromCharCode(isShown(byte) ? byte : next++));
}

const TOKENIZER = {
  added_tokens: [
    { id: 259, content: '<|im_start|>', special: true },
    { id: 260, content: '<|im_end|>', special: true },
    { id: 261, content: '<note>', special: false },
  ],
  normalizer: null,
  pre_tokenizer: { type: 'ByteLevel', add_prefix_space: false },
  model: {
    type: 'BPE',
    vocab: Object.fromEntries([...byteCharacters(), 'he', 'Ġhe', '__proto__'].map((token, id) => [token, id])),
    merges: [['h', 'e'], 'Ġ he'],
  },
};

export const CHAT_TEMPLATE =
  "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n' }}{% endfor %}" +
  "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}";

/** The shapes of a one-layer Llama with four query heads and two key heads of eight rows each. */
const SHAPES = {
  'model.embed_tokens.weight': [VOCABULARY, WIDTH],
  'model.layers.0.input_layernorm.weight': [WIDTH],
  'model.layers.0.self_attn.q_proj.weight': [WIDTH, WIDTH],
  'model.layers.0.self_attn.k_proj.weight': [16, WIDTH],
  'model.layers.0.self_attn.v_proj.weight': [16, WIDTH],
  'model.layers.0.self_attn.o_proj.weight': [WIDTH, WIDTH],
  'model.layers.0.post_attention_layernorm.weight': [WIDTH],
  'model.layers.0.mlp.gate_proj.weight': [INNER, WIDTH],
  'model.layers.0.mlp.up_proj.weight': [INNER, WIDTH],
  'model.layers.0.mlp.down_proj.weight': [WIDTH, INNER],
  'model.norm.weight': [WIDTH],
};

/** Differs from row to row, and is exact in all three number formats. */
export function weightAt(row, column) {
  return (((row * 37 + column * 11) % 127) - 63) / 64;
}

function encodeWeights([rows, columns = 1], dtype) {
  const weights = Float32Array.from({ length: rows * columns }, (_, i) =>
    weightAt(Math.floor(i / columns), i % columns),
  );
  if (dtype === 'F32') return Buffer.from(weights.buffer);
  const toHalf = (bits) => bits && ((bits >>> 16) & 0x8000) | (((bits & 0x7fffffff) >>> 13) - (112 << 10));
  const narrow = dtype === 'F16' ? toHalf : (bits) => bits >>> 16;
  return Buffer.from(Uint16Array.from(new Uint32Array(weights.buffer), narrow).buffer);
}

function safetensors(shapes, dtype) {
  const header = { __metadata__: { format: 'pt' } };
  let offset = 0;
  const data = shapes.map(([name, shape]) => {
    const bytes = encodeWeights(shape, dtype);
    header[name] = { dtype, shape, data_offsets: [offset, offset + bytes.length] };
    offset += bytes.length;
    return bytes;
  });
  const text = Buffer.from(JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(text.length)).buffer), text, ...data]);
}

/** The files of a repository whose model llama.cpp can run, though it says nothing of sense. */
export function tinyLlama({ config, tokenizer, shapes, files, dtype = 'BF16', sharded = false } = {}) {
  const tensors = Object.entries({ ...SHAPES, ...shapes }).filter(([, shape]) => shape);
  const shards = sharded
    ? { 'a.safetensors': tensors.slice(4), 'b.safetensors': tensors.slice(0, 4) }
    : { 'model.safetensors': tensors };
  const weightMap = Object.entries(shards).flatMap(([file, held]) => held.map(([name]) => [name, file]));
  return {
    'config.json': JSON.stringify({
      architectures: ['LlamaForCausalLM'],
      vocab_size: VOCABULARY,
      hidden_size: WIDTH,
      intermediate_size: INNER,
      num_hidden_layers: 1,
      num_attention_heads: 4,
      num_key_value_heads: 2,
      max_position_embeddings: 8192,
      tie_word_embeddings: true,
      ...config,
    }),
    'tokenizer.json': JSON.stringify({ ...TOKENIZER, ...tokenizer }),
    'tokenizer_config.json': JSON.stringify({
      bos_token: '<|im_start|>',
      eos_token: { content: '<|im_end|>' },
      chat_template: CHAT_TEMPLATE,
    }),
    ...Object.fromEntries(Object.entries(shards).map(([file, held]) => [file, safetensors(held, dtype)])),
    ...(sharded && { 'model.safetensors.index.json': JSON.stringify({ weight_map: Object.fromEntries(weightMap) }) }),
    ...files,
  };
}
