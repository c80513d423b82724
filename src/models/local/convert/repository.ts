import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { z } from 'zod';
import type { Hub } from '../hub.ts';
import { type RemoteFile, transferFile } from '../transfer.ts';
import { prepareBert } from './bert.ts';
import { encodeHeader, type Metadata } from './gguf.ts';
import { prepareLlama } from './llama.ts';
import type { Quantization } from './quantize.ts';
import { ConversionError, parseRepositoryFile } from './repository-file.ts';
import { listTensors, type Shard } from './safetensors.ts';
import type { Conversion } from './tensors.ts';
import { writeGguf } from './write.ts';

interface ConvertOptions {
  quant: string;
  /** Holds the weights and the growing file, for this call and for any that goes on after it. */
  folder: string;
  onBytes: (doneBytes: number, totalBytes: number, stage?: 'converting') => void;
}

/** The numbers by which GGUF names a file's main quantisation. */
const FILE_TYPES: Record<Quantization, number> = { Q8_0: 7, Q4_0: 2 };
const QUANTIZATION_VERSION = 2;
const INDEX = 'model.safetensors.index.json';

const Identity = z.object({
  architectures: z.array(z.string()).nullish(),
  model_type: z.string().optional(),
  quantization_config: z.object({ quant_method: z.string().default('an unnamed method') }).nullish(),
});

const Index = z.object({
  metadata: z.object({ total_size: z.number().optional() }).optional(),
  weight_map: z.record(z.string(), z.string().regex(/^\w[\w.+-]*$/)),
});

/**
 * Downloads a repository of safetensors and converts it, and gives the path of the GGUF file in `folder`. Whatever
 * its small files can show to be unsupported is refused before the weights are downloaded.
 */
export async function convertRepository(hub: Hub, options: ConvertOptions): Promise<string> {
  const { quant, folder, onBytes } = options;
  const { signal } = hub;
  const { response } = await hub.openFile('config.json');
  const config = await response.text();
  const conversion = await prepareConversion(hub, config);
  if (!isQuantization(quant)) throw new ConversionError(`safetensors become Q8_0 or Q4_0, and not ${quant}`);
  const metadata: Metadata = {
    ...conversion.metadata,
    'general.name': { type: 'string', value: hub.repo },
    'general.file_type': { type: 'uint32', value: FILE_TYPES[quant] },
    'general.quantization_version': { type: 'uint32', value: QUANTIZATION_VERSION },
  };

  const shards = await downloadShards(hub, options);
  const stored = new Map((await Promise.all(shards.map(listTensors))).flat());
  const tensors = conversion.planTensors(stored, quant);
  const header = encodeHeader(metadata, tensors);
  // The file is named for all that goes into it, so that one begun from other weights is never continued.
  const inputs = createHash('sha256')
    .update(header)
    .update(JSON.stringify([config, shards]));
  const path = join(folder, `${inputs.digest('hex').slice(0, 16)}.part`);
  await writeGguf(path, { header, tensors, signal, onBytes: (done, total) => onBytes(done, total, 'converting') });
  return path;
}

function prepareConversion(hub: Hub, config: string): Promise<Conversion> {
  const { architectures, model_type, quantization_config } = parseRepositoryFile('config.json', config, Identity);
  if (quantization_config) {
    throw new ConversionError(`its weights are already quantised, by ${quantization_config.quant_method}`);
  }
  const architecture = architectures?.[0] ?? model_type ?? 'not stated';
  if (/^llama(ForCausalLM)?$/i.test(architecture)) return prepareLlama(hub, config);
  if (/^bert(Model)?$/i.test(architecture)) return prepareBert(hub, config);
  throw new ConversionError(
    `its architecture is ${architecture}, and only LlamaForCausalLM and BertModel can be converted`,
  );
}

function isQuantization(name: string): name is Quantization {
  return Object.hasOwn(FILE_TYPES, name);
}

async function downloadShards(hub: Hub, { folder, onBytes }: ConvertOptions): Promise<(Shard & RemoteFile)[]> {
  const indexText = await hub.readText(INDEX);
  const index = indexText === undefined ? undefined : parseRepositoryFile(INDEX, indexText, Index);
  const names = index ? [...new Set(Object.values(index.weight_map))] : ['model.safetensors'];
  const shards: (Shard & RemoteFile)[] = [];
  let earlierBytes = 0;
  for (const name of names) {
    const path = join(folder, `${name}.part`);
    const remote = await transferFile(hub, name, path, (done, total) =>
      onBytes(earlierBytes + done, Math.max(earlierBytes + total, index?.metadata?.total_size ?? 0)),
    );
    earlierBytes += remote.bytes;
    shards.push({ name, path, ...remote });
  }
  return shards;
}
