import { TENSOR_TYPES, type TensorType, tensorBytes } from './quantize.ts';

// The format is described in docs/gguf.md of the ggml project. @huggingface/gguf is not used here: it can rewrite the
// metadata of an existing file, but cannot write the tensor table of a new one.

export type MetadataValue =
  | { type: 'uint32' | 'float32'; value: number }
  | { type: 'bool'; value: boolean }
  | { type: 'string'; value: string }
  | { type: 'string[]'; value: string[] }
  | { type: 'int32[]'; value: number[] };

export type Metadata = Record<string, MetadataValue>;

export interface TensorInfo {
  name: string;
  /** The outermost dimension comes first, as in safetensors. GGUF stores them the other way round. */
  shape: number[];
  type: TensorType;
}

const VERSION = 3;
const ALIGNMENT = 32;
const TYPE_IDS = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };

/** The header and each tensor are padded with zeros to this length. */
export function paddedLength(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
}

/** Everything in a GGUF file before the data of its tensors, which must follow in the same order. */
export function encodeHeader(metadata: Metadata, tensors: TensorInfo[]): Buffer {
  const entries = Object.entries(metadata);
  const parts = [Buffer.from('GGUF'), uint32(VERSION), uint64(tensors.length), uint64(entries.length)];
  for (const [key, value] of entries) parts.push(string(key), ...encodeValue(value));
  let offset = 0;
  for (const { name, shape, type } of tensors) {
    parts.push(string(name), uint32(shape.length), ...shape.toReversed().map(uint64));
    parts.push(uint32(TENSOR_TYPES[type].id), uint64(offset));
    offset += paddedLength(tensorBytes(type, shape));
  }
  const header = Buffer.concat(parts);
  return Buffer.concat([header], paddedLength(header.length));
}

function encodeValue({ type, value }: MetadataValue): Buffer<ArrayBuffer>[] {
  switch (type) {
    case 'uint32':
      return [uint32(TYPE_IDS.uint32), uint32(value)];
    case 'float32':
      return [uint32(TYPE_IDS.float32), Buffer.from(Float32Array.of(value).buffer)];
    case 'bool':
      return [uint32(TYPE_IDS.bool), Buffer.of(Number(value))];
    case 'string':
      return [uint32(TYPE_IDS.string), string(value)];
    case 'string[]':
      return [...arrayHeader(TYPE_IDS.string, value.length), Buffer.concat(value.map(string))];
    case 'int32[]':
      return [...arrayHeader(TYPE_IDS.int32, value.length), Buffer.from(Int32Array.from(value).buffer)];
  }
}

function arrayHeader(itemType: number, length: number): Buffer<ArrayBuffer>[] {
  return [uint32(TYPE_IDS.array), uint32(itemType), uint64(length)];
}

function uint32(value: number): Buffer<ArrayBuffer> {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

function uint64(value: number): Buffer<ArrayBuffer> {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeBigUInt64LE(BigInt(value));
  return bytes;
}

function string(text: string): Buffer<ArrayBuffer> {
  const bytes = Buffer.from(text);
  return Buffer.concat([uint64(bytes.length), bytes]);
}
