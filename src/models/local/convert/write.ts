import { open, truncate } from 'node:fs/promises';
import { paddedLength } from './gguf.ts';
import { quantize, tensorBytes } from './quantize.ts';
import type { PlannedTensor } from './tensors.ts';

interface WriteOptions {
  header: Buffer;
  tensors: PlannedTensor[];
  signal: AbortSignal | undefined;
  onBytes: (doneBytes: number, totalBytes: number) => void;
}

/**
 * Writes a GGUF file. If `path` holds the start of this same file, its whole tensors are kept: the same input always
 * gives the same bytes.
 */
export async function writeGguf(path: string, { header, tensors, signal, onBytes }: WriteOptions): Promise<void> {
  const sections = [
    { bytes: header.length, encode: () => [header] },
    ...tensors.map((tensor) => ({
      bytes: paddedLength(tensorBytes(tensor.type, tensor.shape)),
      encode: () => encodeTensor(tensor),
    })),
  ];
  const totalBytes = sections.reduce((sum, { bytes }) => sum + bytes, 0);
  const file = await open(path, 'a');
  try {
    const { size: keptBytes } = await file.stat();
    let doneBytes = 0;
    for (const { bytes, encode } of sections) {
      if (doneBytes + bytes <= keptBytes) {
        doneBytes += bytes;
        continue;
      }
      if (doneBytes < keptBytes) await truncate(path, doneBytes);
      for await (const chunk of encode()) {
        signal?.throwIfAborted();
        await file.appendFile(chunk);
        doneBytes += chunk.length;
        onBytes(doneBytes, totalBytes);
      }
    }
  } finally {
    await file.close();
  }
}

async function* encodeTensor(tensor: PlannedTensor): AsyncGenerator<Buffer> {
  for await (const weights of tensor.read()) yield quantize(weights, tensor.type);
  const bytes = tensorBytes(tensor.type, tensor.shape);
  if (paddedLength(bytes) > bytes) yield Buffer.alloc(paddedLength(bytes) - bytes);
}
