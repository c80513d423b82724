import type { DataConverter } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import { BrieftreeError } from '../../boundary/errors.ts';
import type { PostgresStore } from '../../journal/postgres/store.ts';
import { computeRef } from '../../journal/refs.ts';

type Codec = NonNullable<DataConverter['payloadCodecs']>[number];
type Payload = Parameters<Codec['encode']>[0][number];

const JSON_ENCODING = 'json/plain';
const REF_ENCODING = 'brieftree/ref';
const CACHED_CHARACTERS = 16_000_000;

/**
 * Creates a converter that keeps every argument and result in the store, so Temporal's history holds only references.
 */
export function createDataConverter(store: PostgresStore): DataConverter {
  const texts = new LRUCache<string, string>({ maxSize: CACHED_CHARACTERS, sizeCalculation: (text) => text.length });

  const codec: Codec = {
    async encode(payloads) {
      const blobs: [string, string][] = [];
      const encoded = payloads.map((payload) => {
        const text = readPayload(payload, JSON_ENCODING);
        if (text === undefined) return payload;
        const ref = computeRef(text);
        blobs.push([ref, text]);
        texts.set(ref, text);
        return createPayload(ref, REF_ENCODING);
      });
      if (blobs.length > 0) await store.addBlobs(blobs);
      return encoded;
    },
    decode: (payloads) =>
      Promise.all(
        payloads.map(async (payload) => {
          const ref = readPayload(payload, REF_ENCODING);
          if (ref === undefined) return payload;
          const text = texts.get(ref) ?? (await store.blob(ref));
          if (text === undefined) throw new BrieftreeError('store', `The store lacks ${ref}, which a workflow needs.`);
          texts.set(ref, text);
          return createPayload(text, JSON_ENCODING);
        }),
      ),
  };
  return { payloadCodecs: [codec] };
}

function readPayload({ metadata, data }: Payload, encoding: string): string | undefined {
  return Buffer.from(metadata?.encoding ?? []).toString() === encoding ? Buffer.from(data ?? []).toString() : undefined;
}

function createPayload(text: string, encoding: string): Payload {
  return { metadata: { encoding: Buffer.from(encoding) }, data: Buffer.from(text) };
}
