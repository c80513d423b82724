import { toFloat16 } from './float16.ts';

// Every step is rounded to single precision, as it is in llama.cpp, so that the bytes are the same as its own.

/** A quantised row is cut into blocks of this many weights, each with a scale of its own. */
export const BLOCK = 32;

/** `id` is the type's number in a GGUF file. */
export const TENSOR_TYPES = {
  F32: { id: 0, bytesPerWeight: 4 },
  Q4_0: { id: 2, bytesPerWeight: (2 + BLOCK / 2) / BLOCK },
  Q8_0: { id: 8, bytesPerWeight: (2 + BLOCK) / BLOCK },
};

export type TensorType = keyof typeof TENSOR_TYPES;
export type Quantization = Exclude<TensorType, 'F32'>;

export function tensorBytes(type: TensorType, shape: number[]): number {
  return shape.reduce((product, size) => product * size, TENSOR_TYPES[type].bytesPerWeight);
}

export function quantize(weights: Float32Array, type: TensorType): Buffer {
  if (type === 'F32') return Buffer.from(weights.buffer, weights.byteOffset, weights.byteLength);
  const output = Buffer.alloc(tensorBytes(type, [weights.length]));
  const writeBlock = type === 'Q8_0' ? writeQ8Block : writeQ4Block;
  const blockBytes = tensorBytes(type, [BLOCK]);
  for (let block = 0; block * BLOCK < weights.length; block++) {
    writeBlock(weights, block * BLOCK, output, block * blockBytes);
  }
  return output;
}

/** A scale, and then a signed byte for each weight. Halves are rounded away from zero. */
function writeQ8Block(weights: Float32Array, start: number, output: Buffer, at: number): void {
  const scale = Math.fround(Math.abs(findExtreme(weights, start)) / 127);
  const inverse = scale ? Math.fround(1 / scale) : 0;
  output.writeUInt16LE(toFloat16(scale), at);
  for (let i = 0; i < BLOCK; i++) {
    const scaled = Math.fround((weights[start + i] as number) * inverse);
    output[at + 2 + i] = (scaled + (scaled < 0 ? -0.5 : 0.5)) | 0;
  }
}

/** A scale, and then four bits for each weight: the block's first half in the low bits, and its second in the high. */
function writeQ4Block(weights: Float32Array, start: number, output: Buffer, at: number): void {
  const scale = findExtreme(weights, start) / -8;
  const inverse = scale ? Math.fround(1 / scale) : 0;
  output.writeUInt16LE(toFloat16(scale), at);
  for (let i = 0; i < BLOCK / 2; i++) {
    const low = toNibble((weights[start + i] as number) * inverse);
    const high = toNibble((weights[start + BLOCK / 2 + i] as number) * inverse);
    output[at + 2 + i] = low | (high << 4);
  }
}

function toNibble(scaled: number): number {
  return Math.min(15, Math.fround(Math.fround(scaled) + 8.5) | 0);
}

/** The weight of a block that is furthest from zero, with its sign. */
function findExtreme(weights: Float32Array, start: number): number {
  let extreme = 0;
  for (let i = start; i < start + BLOCK; i++) {
    const weight = weights[i] as number;
    if (Math.abs(weight) > Math.abs(extreme)) extreme = weight;
  }
  return extreme;
}
