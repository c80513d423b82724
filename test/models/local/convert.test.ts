import { readFileSync } from 'node:fs';
import { readGgufFileInfo } from 'node-llama-cpp';
import { describe, expect, it } from 'vitest';
import { fromFloat16, toFloat16 } from '../../../src/models/local/convert/float16.ts';
import { openLocalModel } from '../../../src/models/local/model.ts';
import { hub, repository } from '../../support/hub.ts';
import { CHAT_TEMPLATE, tinyLlama, weightAt } from '../../support/tiny-llama.ts';

const serve = (options) => hub(repository('o/r', tinyLlama(options)));

/** Converts a repository, and reads the result with node-llama-cpp's own parser. */
async function convert(options, id = 'local/o/r') {
  const path = await (await serve(options)).get(id);
  const bytes = readFileSync(path);
  const { metadata, tensorInfo } = await readGgufFileInfo(path);
  const tensors = Object.fromEntries(tensorInfo.map((tensor) => [tensor.name, tensor]));
  const data = (name) => bytes.subarray(Number(tensors[name].fileOffset));
  return { bytes, metadata, tensors, data };
}

const [F32, Q4_0, Q8_0] = [0, 2, 8];
const count = (length) => Array.from({ length }, (_, i) => i);

function readRow(data, type, row) {
  const block = data.subarray(row * (type === Q8_0 ? 34 : 18));
  const level = (i) => (type === Q8_0 ? block.readInt8(2 + i) : ((block[2 + (i % 16)] >> (i < 16 ? 0 : 4)) & 15) - 8);
  return count(32).map((i) => level(i) * fromFloat16(block.readUInt16LE()));
}

describe('the weights', () => {
  it.each([
    ['local/o/r', Q8_0, 1 / 200],
    ['local/o/r:q4_0', Q4_0, 1 / 8],
  ])("of %s are close to the originals, with each rotated head's halves interleaved", async (id, type, tolerance) => {
    const { tensors, data } = await convert({}, id);
    const interleaved = (heads) =>
      count(heads).flatMap((head) => [0, 4, 1, 5, 2, 6, 3, 7].map((row) => head * 8 + row));
    for (const [name, rows] of Object.entries({ attn_q: interleaved(4), attn_k: interleaved(2), attn_v: count(16) })) {
      expect(tensors[`blk.0.${name}.weight`]).toMatchObject({ ggmlType: type, dimensions: [32, rows.length] });
      const errors = rows.flatMap((source, row) =>
        readRow(data(`blk.0.${name}.weight`), type, row).map((weight, i) => Math.abs(weight - weightAt(source, i))),
      );
      expect(Math.max(...errors)).toBeLessThan(tolerance);
    }
  });

  it.each([{ dtype: 'F16' }, { dtype: 'F32' }, { sharded: true }])('give the same file from %o', async (options) => {
    expect((await convert(options)).bytes.equals((await convert()).bytes)).toBe(true);
  });

  it('keep eight bits in whichever tensor scores the next token, and full precision where blocks do not fit', async () => {
    const tied = await convert({}, 'local/o/r:Q4_0');
    expect(tied.tensors['token_embd.weight'].ggmlType).toBe(Q8_0);
    expect(tied.tensors['output.weight']).toBeUndefined();

    const mlp = 'model.layers.0.mlp';
    const shapes = {
      'lm_head.weight': [264, 32],
      [`${mlp}.gate_proj.weight`]: [40, 32],
      [`${mlp}.up_proj.weight`]: [40, 32],
      [`${mlp}.down_proj.weight`]: [32, 40],
    };
    const config = { tie_word_embeddings: false, intermediate_size: 40 };
    expect((await convert({ config, shapes }, 'local/o/r:Q4_0')).tensors).toMatchObject({
      'token_embd.weight': { ggmlType: Q4_0 },
      'output.weight': { ggmlType: Q8_0 },
      'blk.0.ffn_down.weight': { ggmlType: F32 },
    });
  });

  it.each(['rope_scaling', 'rope_parameters'])('include the llama3 factors that %s describes', async (key) => {
    const scaling = { rope_type: 'llama3', factor: 8, low_freq_factor: 1, high_freq_factor: 4 };
    const { data } = await convert({ config: { rope_theta: 500_000, [key]: scaling } });
    const factors = count(4).map((i) => data('rope_freqs.weight').readFloatLE(4 * i));
    // The wavelengths are 6, 167, 4,443 and 118,143 tokens, and the blend runs from 2,048 to 8,192.
    expect(factors).toEqual([1, 1, expect.closeTo(2.6945, 3), 8]);
  });

  it('have scales that round to the nearest half-precision number, and a tie to the even one', () => {
    const finite = count(0x7bff);
    const midpoint = (bits) => (fromFloat16(bits) + fromFloat16(bits + 1)) / 2;
    expect([1, -2, 65504, 2 ** -24, 1e6].map(toFloat16)).toEqual([0x3c00, 0xc000, 0x7bff, 1, 0x7c00]);
    expect(finite.filter((bits) => toFloat16(fromFloat16(bits)) !== bits)).toEqual([]);
    expect(finite.filter((bits) => toFloat16(midpoint(bits)) !== bits + (bits % 2))).toEqual([]);
  });
});

describe('the tokenizer', () => {
  it('keeps its tokens, their kinds, its merges and its chat template', async () => {
    const { ggml, chat_template } = (await convert()).metadata.tokenizer;
    expect(ggml).toMatchObject({ pre: 'gpt-2', merges: ['h e', 'Ġ he'], eos_token_id: 260, add_bos_token: false });
    expect(ggml.tokens.slice(258, 263)).toEqual(['__proto__', '<|im_start|>', '<|im_end|>', '<note>', '[PAD262]']);
    expect(ggml.token_type.slice(258, 263)).toEqual([1, 3, 3, 4, 5]);
    expect(chat_template).toBe(CHAT_TEMPLATE);
  });

  it("is known as Llama 3's by its rules, and takes a template from a file of its own", async () => {
    const Regex = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
    const pretokenizers = [
      { type: 'Split', pattern: { Regex }, behavior: 'Isolated', invert: false },
      { type: 'ByteLevel', add_prefix_space: false, use_regex: false },
    ];
    const tokenizer = {
      model: { ...JSON.parse(tinyLlama()['tokenizer.json']).model, ignore_merges: true },
      pre_tokenizer: { type: 'Sequence', pretokenizers },
      post_processor: { processors: [{ type: 'ByteLevel' }, { single: [{ SpecialToken: {} }, { Sequence: {} }] }] },
    };
    const { metadata } = await convert({ tokenizer, files: { 'chat_template.jinja': '{{ messages }}' } });
    expect(metadata.tokenizer).toMatchObject({
      ggml: { pre: 'llama-bpe', add_bos_token: true },
      chat_template: '{{ messages }}',
    });
  });
});

describe('a repository that cannot be converted', () => {
  const refusal = (cause) => ({ code: 'bad-usage', message: expect.stringContaining(cause) });

  it.each([
    ['architecture is Qwen2ForCausalLM', { config: { architectures: ['Qwen2ForCausalLM'] } }],
    ['architecture is t5', { files: { 'config.json': '{"model_type": "t5"}' } }],
    ['already quantised, by awq', { config: { quantization_config: { quant_method: 'awq' } } }],
    ['rope scaling is yarn', { config: { rope_scaling: { type: 'yarn' } } }],
    ['activation is gelu', { config: { hidden_act: 'gelu' } }],
    ['hidden_size', { config: { hidden_size: 'wide' } }],
    ['config.json is not valid JSON', { files: { 'config.json': '<html>' } }],
    ['tokenizer is SentencePiece', { tokenizer: { model: { type: 'BPE', byte_fallback: true } } }],
    ['tokenizer is Unigram', { tokenizer: { model: { type: 'Unigram' } } }],
    ['SentencePiece tokenizer.model', { files: { 'tokenizer.json': undefined } }],
    ['normalises text (NFKC)', { tokenizer: { normalizer: { type: 'NFKC' } } }],
    ['rules (Whitespace)', { tokenizer: { pre_tokenizer: { type: 'Whitespace' } } }],
    ['weight_map', { files: { 'model.safetensors.index.json': '{"weight_map": {"a": "../a.safetensors"}}' } }],
    ['Q8_0 or Q4_0, and not Q4_K_M', {}, 'local/o/r:Q4_K_M'],
  ])('is refused before its weights are downloaded: %s', async (cause, options, id = 'local/o/r') => {
    const { get, requests } = await serve(options);
    await expect(get(id)).rejects.toMatchObject(refusal(cause));
    expect(requests.filter((name) => name.endsWith('.safetensors'))).toEqual([]);
  });

  it.each([
    ['lacks the tensor lm_head.weight', { config: { tie_word_embeddings: false } }],
    ['has the tensor model.norm.bias', { shapes: { 'model.norm.bias': [32] } }],
    ['[16,32], but config.json implies [32,32]', { config: { num_key_value_heads: 4 } }],
    ['stored as I16', { dtype: 'I16' }],
    ['not a safetensors file', { files: { 'model.safetensors': '<html>Sign in</html>' } }],
    ['is damaged', { files: { 'model.safetensors': tinyLlama()['model.safetensors'].subarray(0, -1) } }],
  ])('is refused for its weights: %s', async (cause, options) => {
    await expect((await serve(options)).get('local/o/r')).rejects.toMatchObject(refusal(cause));
  });
});

it('goes on with an interrupted conversion, and ends with the same file', async () => {
  const { get, requests } = await serve();
  const interruption = new AbortController();
  const positions = [];
  const hear = ({ stage, doneBytes }) => {
    if (stage === 'converting' && positions.push(doneBytes) === 6) interruption.abort();
  };
  await expect(get('local/o/r', hear, interruption.signal)).rejects.toThrow();
  const path = await get('local/o/r', hear);

  // The sixth write was the second of four heads, so only that tensor is begun again.
  expect(positions[6]).toBe(positions[4]);
  expect(requests.at(-1)).toBe(`model.safetensors bytes=${tinyLlama()['model.safetensors'].length - 1}-`);
  expect(readFileSync(path).equals((await convert()).bytes)).toBe(true);
  expect(await get('local/o/r:Q8_0')).toBe(path);
});

it('runs in llama.cpp, which is greedy unless the settings say otherwise', async () => {
  const { env } = await serve();
  const model = await openLocalModel('local/o/r', { env: { ...env, BRIEFTREE_THREADS: '1' } });
  const ask = async (settings) => {
    const head = { system: '', tools: [], output: { type: 'string', format: 'uuid' } };
    const messages = [{ role: 'user', text: 'Hello' }];
    const answer = await model.call({ head, messages, maxOutputTokens: 12, settings, signal: AbortSignal.any([]) });
    return answer.parts[0].text;
  };
  const greedy = await ask();
  const drawn = await ask({ temperature: 50, seed: 1 });
  expect(await ask({ seed: 2 })).toBe(greedy);
  expect(drawn).not.toBe(greedy);
  expect(await ask({ temperature: 50, seed: 1 })).toBe(drawn);
  expect(await ask({ temperature: 50, seed: 2 })).not.toBe(drawn);
  expect(await ask({ temperature: 50, seed: 1, topP: 0.001 })).toBe(greedy);
});
