import { open } from 'node:fs/promises';
import { z } from 'zod';
import { fromFloat16 } from './float16.ts';
import { ConversionError, parseRepositoryFile } from './repository-file.ts';

/** A safetensors file on disk, with the name that it has in its repository. */
export interface Shard {
  name: string;
  path: string;
}

export interface StoredTensor {
  path: string;
  dtype: string;
  shape: number[];
  /** Where its data starts in the file. */
  offset: number;
}

const BYTES_PER_WEIGHT = new Map([
  ['BF16', 2],
  ['F16', 2],
  ['F32', 4],
]);
/** The format's own bound on a header. */
const MAX_HEADER_BYTES = 100_000_000;

const Size = z.int().nonnegative();
const Entry = z.object({ dtype: z.string(), shape: z.array(Size), data_offsets: z.tuple([Size, Size]) });
const Header = z.object({ __metadata__: z.unknown().optional() }).catchall(Entry);

let float16Values: Float32Array | undefined;

/** Lists the tensors of a file by name, once it has checked that the file holds all of their data. */
export async function listTensors({ name, path }: Shard): Promise<[string, StoredTensor][]> {
  const { text, dataStart, fileBytes } = await readHeader({ name, path });
  const { __metadata__, ...entries } = parseRepositoryFile(`the header of ${name}`, text, Header);
  // Older BERT checkpoints store a list of positions, which is no weight.
  const weights = Object.entries(entries).filter(([tensor]) => !tensor.endsWith('.position_ids'));
  return weights.map(([tensor, { dtype, shape, data_offsets }]) => {
    const width = BYTES_PER_WEIGHT.get(dtype);
    if (!width) throw new ConversionError(`${tensor} is stored as ${dtype}, and only BF16, F16 and F32 can be read`);
    const [start, end] = data_offsets;
    if (end - start !== shape.reduce((product, size) => product * size, width) || dataStart + end > fileBytes) {
      throw new ConversionError(`${name} is damaged: it does not hold the data of ${tensor}`);
    }
    return [tensor, { path, dtype, shape, offset: dataStart + start }];
  });
}

async function readHeader({ name, path }: Shard): Promise<{ text: string; dataStart: number; fileBytes: number }> {
  const file = await open(path);
  try {
    const { size: fileBytes } = await file.stat();
    const length = Number((await file.read(Buffer.alloc(8), 0, 8, 0)).buffer.readBigUInt64LE());
    if (length > Math.min(MAX_HEADER_BYTES, fileBytes - 8))
      throw new ConversionError(`${name} is not a safetensors file`);
    const { buffer } = await file.read(Buffer.alloc(length), 0, length, 8);
    return { text: buffer.toString(), dataStart: 8 + length, fileBytes };
  } finally {
    await file.close();
  }
}

/** Reads `count` weights of a tensor, from the one at `start`. */
export async function readWeights(tensor: StoredTensor, start: number, count: number): Promise<Float32Array> {
  const stored = tensor.dtype === 'F32' ? new Float32Array(count) : new Uint16Array(count);
  const file = await open(tensor.path);
  try {
    await file.read(stored, 0, stored.byteLength, tensor.offset + start * stored.BYTES_PER_ELEMENT);
  } finally {
    await file.close();
  }
  if (stored instanceof Float32Array) return stored;
  return tensor.dtype === 'BF16' ? widenBfloat16(stored) : widenFloat16(stored);
}

/** A bfloat16 is the upper half of a float32. */
function widenBfloat16(stored: Uint16Array): Float32Array {
  const bits = new Uint32Array(stored.length);
  for (let i = 0; i < stored.length; i++) bits[i] = (stored[i] as number) << 16;
  return new Float32Array(bits.buffer);
}

function widenFloat16(stored: Uint16Array): Float32Array {
  float16Values ??= Float32Array.from({ length: 2 ** 16 }, (_, bits) => fromFloat16(bits));
  const weights = new Float32Array(stored.length);
  for (let i = 0; i < stored.length; i++) weights[i] = float16Values[stored[i] as number] as number;
  return weights;
}
