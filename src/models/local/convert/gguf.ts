import { TENSOR_TYPES, type TensorType, tensorBytes } from './quantize.ts';

// The format is described in docs/gguf.md of the ggml project. @huggingface/gguf is not used here: it can rewrite the
// metadata of an existing file, but cannot write the tensor table of a new one.

export type MetadataValue =
  | { type: 'uint32' | 'float32'; value: number }
  | { type: 'bool'; value: boolean }
  | { type: 'string'; value: string }
  | { type: 'string[]'; value: string[] }
  | { type: 'int32[]' | 'float32[]'; value: number[] }
  | { type: 'uint8[]'; value: Uint8Array };

export type Metadata = Record<string, MetadataValue>;

export interface TensorInfo {
  name: string;
  /** The outermost dimension comes first, as in safetensors. GGUF stores them the other way round. */
  shape: number[];
  type: TensorType;
}

export const TOKEN_TYPES = { normal: 1, unknown: 2, control: 3, userDefined: 4, unused: 5 };

const VERSION = 3;
const ALIGNMENT = 32;
const TYPE_IDS = { uint8: 0, uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };

/** The header and each tensor are padded with zeros to this length. */
export function paddedLength(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
}

/** Everything in a GGUF file before the data of its tensors, which must follow in the same order. */
export function encodeHeader(metadata: Metadata, tensors: TensorInfo[]): Buffer {
  const entries = Object.entries(metadata);
  const parts = [
    Buffer.from('GGUF'),
    encodeUint32(VERSION),
    encodeUint64(tensors.length),
    encodeUint64(entries.length),
  ];
  for (const [key, value] of entries) parts.push(encodeString(key), ...encodeValue(value));
  let offset = 0;
  for (const { name, shape, type } of tensors) {
    parts.push(encodeString(name), encodeUint32(shape.length), ...shape.toReversed().map(encodeUint64));
    parts.push(encodeUint32(TENSOR_TYPES[type].id), encodeUint64(offset));
    offset += paddedLength(tensorBytes(type, shape));
  }
  const header = Buffer.concat(parts);
  return Buffer.concat([header], paddedLength(header.length));
}

function encodeValue({ type, value }: MetadataValue): Buffer<ArrayBuffer>[] {
  switch (type) {
    case 'uint32':
      return [encodeUint32(TYPE_IDS.uint32), encodeUint32(value)];
    case 'float32':
      return [encodeUint32(TYPE_IDS.float32), Buffer.from(Float32Array.of(value).buffer)];
    case 'bool':
      return [encodeUint32(TYPE_IDS.bool), Buffer.of(Number(value))];
    case 'string':
      return [encodeUint32(TYPE_IDS.string), encodeString(value)];
    case 'string[]':
      return [...encodeArrayHeader(TYPE_IDS.string, value.length), Buffer.concat(value.map(encodeString))];
    case 'int32[]':
      return [...encodeArrayHeader(TYPE_IDS.int32, value.length), Buffer.from(Int32Array.from(value).buffer)];
    case 'float32[]':
      return [...encodeArrayHeader(TYPE_IDS.float32, value.length), Buffer.from(Float32Array.from(value).buffer)];
    case 'uint8[]':
      return [...encodeArrayHeader(TYPE_IDS.uint8, value.length), Buffer.from(value)];
  }
}

function encodeArrayHeader(itemType: number, length: number): Buffer<ArrayBuffer>[] {
  return [encodeUint32(TYPE_IDS.array), encodeUint32(itemType), encodeUint64(length)];
}

function encodeUint32(value: number): Buffer<ArrayBuffer> {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

function encodeUint64(value: number): Buffer<ArrayBuffer> {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeBigUInt64LE(BigInt(value));
  return bytes;
}

function encodeString(text: string): Buffer<ArrayBuffer> {
  const bytes = Buffer.from(text);
  return Buffer.concat([encodeUint64(bytes.length), bytes]);
}
