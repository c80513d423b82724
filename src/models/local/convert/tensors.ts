import type { Metadata, TensorInfo } from './gguf.ts';
import { BLOCK, type Quantization, type TensorType } from './quantize.ts';
import { ConversionError } from './repository-file.ts';
import { readWeights, type StoredTensor } from './safetensors.ts';

/** How the repository of one architecture becomes a GGUF file. It is made from the small files alone. */
export interface Conversion {
  metadata: Metadata;
  /** The tensors of the GGUF file. Every stored tensor must be accounted for, or the model would compute something else. */
  planTensors(stored: Map<string, StoredTensor>, quantization: Quantization): PlannedTensor[];
}

export interface PlannedTensor extends TensorInfo {
  /** Gives the weights in GGUF's order, a few rows at a time. */
  read(): AsyncIterable<Float32Array> | Iterable<Float32Array>;
}

export interface TensorMapping {
  source: string;
  name: string;
  shape: number[];
  /** Set for a tensor that keeps this precision, whatever the file's quantisation. */
  type?: TensorType;
  /** The rows of one attention head, in a tensor whose output is rotated. */
  rotaryRows?: number;
}

/** About 4 MB of a tensor is in memory at once, however large the model is. */
const CHUNK_WEIGHTS = 2 ** 20;

export function mapTensors(
  mappings: TensorMapping[],
  stored: Map<string, StoredTensor>,
  quantization: Quantization,
): PlannedTensor[] {
  return mappings.map(({ source, name, shape, type = quantization, rotaryRows }) => {
    const tensor = stored.get(source);
    if (!tensor) throw new ConversionError(`it lacks the tensor ${source}`);
    if (tensor.shape.join() !== shape.join()) {
      throw new ConversionError(`${source} has the shape [${tensor.shape}], but config.json implies [${shape}]`);
    }
    const fitsBlocks = shape[1] !== undefined && shape[1] % BLOCK === 0;
    return { name, shape, type: fitsBlocks ? type : 'F32', read: () => readRows(tensor, rotaryRows) };
  });
}

async function* readRows(tensor: StoredTensor, rotaryRows: number | undefined): AsyncGenerator<Float32Array> {
  const [rows = 0, columns = 1] = tensor.shape;
  const step = rotaryRows ?? Math.ceil(CHUNK_WEIGHTS / columns);
  for (let row = 0; row < rows; row += step) {
    const weights = await readWeights(tensor, row * columns, Math.min(step, rows - row) * columns);
    yield rotaryRows ? interleaveHalves(weights, columns) : weights;
  }
}

/** Transformers rotates each row of a head's first half with one of its second half. llama.cpp rotates neighbours. */
function interleaveHalves(head: Float32Array, columns: number): Float32Array {
  const interleaved = new Float32Array(head.length);
  const rows = head.length / columns;
  for (let row = 0; row < rows; row++) {
    const from = Math.floor(row / 2) + (row % 2) * (rows / 2);
    interleaved.set(head.subarray(from * columns, (from + 1) * columns), row * columns);
  }
  return interleaved;
}
