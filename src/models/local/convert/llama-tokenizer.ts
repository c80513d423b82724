import { z } from 'zod';
import { type Metadata, TOKEN_TYPES } from './gguf.ts';
import type { LlamaConfig } from './llama-config.ts';
import { ConversionError, parseRepositoryFile } from './repository-file.ts';

/** The text of tokenizer.json, and of tokenizer_config.json and chat_template.jinja if the repository has them. */
export interface TokenizerFiles {
  tokenizer: string;
  settings: string | undefined;
  chatTemplate: string | undefined;
}

const LLAMA3_PATTERN = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

/** llama.cpp does not read a tokenizer's rules for splitting text. It has its own copies, which a file names. */
const PRE_TOKENIZERS = [
  { name: 'gpt-2', ignoresMerges: false, steps: [{ type: 'ByteLevel', use_regex: true }] },
  {
    name: 'smollm',
    ignoresMerges: false,
    steps: [
      { type: 'Digits', individual_digits: true },
      { type: 'ByteLevel', use_regex: true },
    ],
  },
  ...[true, false].map((ignoresMerges) => ({
    name: ignoresMerges ? 'llama-bpe' : 'smaug-bpe',
    ignoresMerges,
    steps: [
      { type: 'Split', regex: LLAMA3_PATTERN, behavior: 'Isolated', invert: false },
      { type: 'ByteLevel', use_regex: false },
    ],
  })),
];

const Step = z
  .looseObject({
    type: z.string(),
    use_regex: z.boolean().default(true),
    add_prefix_space: z.boolean().default(false),
    pattern: z.object({ Regex: z.string().optional() }).optional(),
  })
  .transform((step): Record<string, unknown> => ({ ...step, regex: step.pattern?.Regex }));
const Steps = z.union([
  z.object({ pretokenizers: z.array(Step) }).transform(({ pretokenizers }) => pretokenizers),
  Step.transform((step) => [step]),
]);
const Processor = z.object({ single: z.array(z.object({ SpecialToken: z.unknown().optional() })).optional() });

const Kind = z.object({
  model: z.object({
    type: z.string().default('BPE'),
    byte_fallback: z.boolean().nullish(),
    ignore_merges: z.boolean().default(false),
  }),
  normalizer: z.object({ type: z.string(), normalizers: z.array(z.unknown()).optional() }).nullish(),
  pre_tokenizer: Steps.nullish(),
});

const Tokenizer = z.object({
  model: z.object({
    // A record schema would drop the token `__proto__`.
    vocab: z.preprocess((vocab) => vocab && Object.entries(vocab), z.array(z.tuple([z.string(), z.int().min(0)]))),
    merges: z.array(z.union([z.string(), z.tuple([z.string(), z.string()]).transform((pair) => pair.join(' '))])),
  }),
  added_tokens: z.array(z.object({ id: z.int().min(0), content: z.string(), special: z.boolean() })).default([]),
  post_processor: Processor.extend({ processors: z.array(Processor).default([]) }).nullish(),
});

const Token = z.union([z.string(), z.object({ content: z.string() }).transform(({ content }) => content)]).nullish();
const NamedTemplates = z
  .array(z.object({ name: z.string(), template: z.string() }))
  .transform((templates) => templates.find(({ name }) => name === 'default')?.template);
const Settings = z.object({
  bos_token: Token,
  eos_token: Token,
  unk_token: Token,
  pad_token: Token,
  add_bos_token: z.boolean().nullish(),
  chat_template: z.union([z.string(), NamedTemplates]).nullish(),
});

/** The vocabulary, special tokens and chat template of a byte-level BPE tokenizer. Any other kind is refused by name. */
export function describeTokenizer(files: TokenizerFiles, config: LlamaConfig): Metadata {
  const preTokenizer = identifyPreTokenizer(parseRepositoryFile('tokenizer.json', files.tokenizer, Kind));
  const tokenizer = parseRepositoryFile('tokenizer.json', files.tokenizer, Tokenizer);
  const settings = parseRepositoryFile('tokenizer_config.json', files.settings ?? '{}', Settings);
  const { tokens, types } = listTokens(tokenizer, config.vocab_size);
  const { post_processor: processor } = tokenizer;
  const templateAddsBos = [processor, ...(processor?.processors ?? [])].some((one) => one?.single?.[0]?.SpecialToken);
  const chatTemplate = files.chatTemplate ?? settings.chat_template;

  const metadata: Metadata = {
    'tokenizer.ggml.model': { type: 'string', value: 'gpt2' },
    'tokenizer.ggml.pre': { type: 'string', value: preTokenizer },
    'tokenizer.ggml.tokens': { type: 'string[]', value: tokens },
    'tokenizer.ggml.token_type': { type: 'int32[]', value: types },
    'tokenizer.ggml.merges': { type: 'string[]', value: tokenizer.model.merges },
    'tokenizer.ggml.add_bos_token': { type: 'bool', value: settings.add_bos_token ?? templateAddsBos },
    // Tidying the spaces around punctuation would change what the model quotes.
    'tokenizer.ggml.clean_spaces': { type: 'bool', value: false },
    ...(chatTemplate && { 'tokenizer.chat_template': { type: 'string', value: chatTemplate } }),
  };
  const specialIds = {
    bos: settings.bos_token ? tokens.indexOf(settings.bos_token) : config.bos_token_id,
    eos: settings.eos_token ? tokens.indexOf(settings.eos_token) : config.eos_token_id,
    unknown: settings.unk_token ? tokens.indexOf(settings.unk_token) : undefined,
    padding: settings.pad_token ? tokens.indexOf(settings.pad_token) : undefined,
  };
  for (const [role, id] of Object.entries(specialIds)) {
    if (typeof id === 'number' && id in tokens)
      metadata[`tokenizer.ggml.${role}_token_id`] = { type: 'uint32', value: id };
  }
  return metadata;
}

function identifyPreTokenizer({ model, normalizer, pre_tokenizer }: z.infer<typeof Kind>): string {
  const steps = pre_tokenizer ?? [];
  if (model.type !== 'BPE' || model.byte_fallback || steps.some(({ type }) => type === 'Metaspace')) {
    const kind = model.type === 'BPE' ? 'SentencePiece' : model.type;
    throw new ConversionError(`its tokenizer is ${kind}, and only byte-level BPE can be converted`);
  }
  if (normalizer && normalizer.normalizers?.length !== 0) {
    throw new ConversionError(`its tokenizer normalises text (${normalizer.type}), which llama.cpp would not do`);
  }
  const known = PRE_TOKENIZERS.find(
    ({ ignoresMerges, steps: expected }) =>
      ignoresMerges === model.ignore_merges &&
      expected.length === steps.length &&
      expected.every((step, i) => Object.entries(step).every(([key, value]) => steps[i]?.[key] === value)),
  );
  if (known && !steps.some((step) => step.add_prefix_space)) return known.name;
  const rules = steps.map(({ type }) => type).join(', ') || 'none';
  throw new ConversionError(`its tokenizer splits text by rules (${rules}) other than GPT-2's, SmolLM's or Llama 3's`);
}

/** A model may have more embeddings than its tokenizer has tokens. The rest get names that no text produces. */
function listTokens(tokenizer: z.infer<typeof Tokenizer>, size: number): { tokens: string[]; types: number[] } {
  const tokens = Array.from({ length: size }, (_, id) => `[PAD${id}]`);
  const types = tokens.map(() => TOKEN_TYPES.unused);
  const place = (id: number, token: string, type: number): void => {
    if (id >= size) throw new ConversionError(`its tokenizer has token ${id}, but the model has only ${size} tokens`);
    tokens[id] = token;
    types[id] = type;
  };
  for (const [token, id] of tokenizer.model.vocab) place(id, token, TOKEN_TYPES.normal);
  for (const { id, content, special } of tokenizer.added_tokens) {
    // Some publishers leave a turn marker unmarked. As a control token, it cannot be forged by the text of a source.
    place(id, content, special || /^<\|.*\|>$/.test(content) ? TOKEN_TYPES.control : TOKEN_TYPES.userDefined);
  }
  return { tokens, types };
}
