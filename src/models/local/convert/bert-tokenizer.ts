import { z } from 'zod';
import { type Metadata, TOKEN_TYPES } from './gguf.ts';
import { ConversionError, parseRepositoryFile } from './repository-file.ts';

const Normalizer = z.object({ lowercase: z.boolean().optional(), precompiled_charsmap: z.string().nullish() });

const Tokenizer = z.object({
  model: z.discriminatedUnion('type', [
    z.object({
      type: z.literal('WordPiece'),
      unk_token: z.string(),
      // A record schema would drop the token `__proto__`.
      vocab: z.preprocess((vocab) => vocab && Object.entries(vocab), z.array(z.tuple([z.string(), z.int().min(0)]))),
    }),
    z.object({ type: z.literal('Unigram'), unk_id: z.int(), vocab: z.array(z.tuple([z.string(), z.number()])) }),
  ]),
  normalizer: Normalizer.extend({ normalizers: z.array(Normalizer).default([]) }),
  added_tokens: z.array(z.object({ id: z.int().min(0), content: z.string() })).default([]),
});
type BertTokenizer = z.infer<typeof Tokenizer>;

/** A vocabulary in the order of its ids, and the texts of the tokens that have a role. */
interface Vocabulary {
  tokens: string[];
  roles: { bos: string; eos: string; unknown: string | undefined; padding: string };
  metadata: Metadata;
}

/** The vocabulary and special tokens of a WordPiece or Unigram tokenizer. */
export function describeBertTokenizer(text: string, size: number): Metadata {
  const { model, normalizer, added_tokens } = parseRepositoryFile('tokenizer.json', text, Tokenizer);
  const special = new Set(added_tokens.map(({ content }) => content));
  const { tokens, roles, metadata } =
    model.type === 'WordPiece' ? readWordPiece(model, normalizer, special) : readUnigram(model, normalizer, size);
  if (tokens.length > size) {
    throw new ConversionError(`its tokenizer has ${tokens.length} tokens, but the model has only ${size}`);
  }
  const ids = Array.from({ length: size }, (_, id) => id);
  const findType = (token: string | undefined): number => {
    if (token === undefined) return TOKEN_TYPES.unused;
    if (token === roles.unknown) return TOKEN_TYPES.unknown;
    return special.has(token) ? TOKEN_TYPES.control : TOKEN_TYPES.normal;
  };
  // GGUF spells the separator's key this way.
  const roleIds = Object.entries({ ...roles, seperator: roles.eos }).map(([role, token = '']) => {
    if (!tokens.includes(token)) throw new ConversionError(`its tokenizer lacks the token ${token}`);
    return [`tokenizer.ggml.${role}_token_id`, { type: 'uint32', value: tokens.indexOf(token) }];
  });
  return {
    ...metadata,
    'tokenizer.ggml.tokens': { type: 'string[]', value: ids.map((id) => tokens[id] ?? `[PAD${id}]`) },
    'tokenizer.ggml.token_type': { type: 'int32[]', value: ids.map((id) => findType(tokens[id])) },
    'tokenizer.ggml.add_bos_token': { type: 'bool', value: true },
    'tokenizer.ggml.add_eos_token': { type: 'bool', value: true },
    ...Object.fromEntries(roleIds),
  };
}

function readWordPiece(
  { vocab, unk_token }: Extract<BertTokenizer['model'], { type: 'WordPiece' }>,
  normalizer: BertTokenizer['normalizer'],
  special: Set<string>,
): Vocabulary {
  if (!normalizer.lowercase) throw new ConversionError('its tokenizer keeps capitals, which llama.cpp would not do');
  const tokens: string[] = [];
  // WordPiece marks the pieces that continue a word, and llama.cpp marks those that begin one.
  for (const [token, id] of vocab) tokens[id] = special.has(token) ? token : `▁${token}`.replace(/^▁##/, '');
  return {
    tokens,
    roles: { bos: '[CLS]', eos: '[SEP]', unknown: unk_token, padding: '[PAD]' },
    metadata: { 'tokenizer.ggml.model': { type: 'string', value: 'bert' } },
  };
}

function readUnigram(
  { vocab, unk_id }: Extract<BertTokenizer['model'], { type: 'Unigram' }>,
  normalizer: BertTokenizer['normalizer'],
  size: number,
): Vocabulary {
  const characterMap = [normalizer, ...normalizer.normalizers].find((one) => one.precompiled_charsmap);
  const scores = Array.from({ length: size }, (_, id) => vocab[id]?.[1] ?? 0);
  return {
    tokens: vocab.map(([token]) => token),
    roles: { bos: '<s>', eos: '</s>', unknown: vocab[unk_id]?.[0], padding: '<pad>' },
    metadata: {
      'tokenizer.ggml.model': { type: 'string', value: 't5' },
      'tokenizer.ggml.scores': { type: 'float32[]', value: scores },
      'tokenizer.ggml.add_space_prefix': { type: 'bool', value: true },
      'tokenizer.ggml.remove_extra_whitespaces': { type: 'bool', value: true },
      ...(characterMap?.precompiled_charsmap && {
        'tokenizer.ggml.precompiled_charsmap': {
          type: 'uint8[]',
          value: Buffer.from(characterMap.precompiled_charsmap, 'base64'),
        },
      }),
    },
  };
}
