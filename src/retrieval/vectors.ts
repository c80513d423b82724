import type { Source } from '../boundary/claim.ts';

/** An embedding with a byte for each dimension. Only its direction matters. */
export interface Vector {
  values: Int8Array;
  norm: number;
}

/** Gives a search the embeddings that it needs. */
export interface VectorSource {
  embedQuery(query: string): Promise<Vector>;
  /** Returns, for each passage, the vectors of its parts. */
  embedSource(source: Source): Promise<Vector[][]>;
}

export function quantize(embedding: ArrayLike<number>): Int8Array {
  const numbers = Array.from(embedding);
  const largest = numbers.reduce((most, value) => Math.max(most, Math.abs(value)), Number.MIN_VALUE);
  return Int8Array.from(numbers, (value) => Math.round((value / largest) * 127));
}

export function toVector(values: Int8Array): Vector {
  return { values, norm: Math.sqrt(multiply(values, values)) || 1 };
}

/** The cosine of the angle between a query and the nearest part of a passage. */
export function measureSimilarity(query: Vector, parts: Vector[]): number {
  return Math.max(-1, ...parts.map(({ values, norm }) => multiply(query.values, values) / (query.norm * norm)));
}

function multiply(a: Int8Array, b: Int8Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] as number) * (b[index] ?? 0);
  return sum;
}
