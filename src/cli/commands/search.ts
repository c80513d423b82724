import { formatCitation } from '../../boundary/citation.ts';
import { rankPassages } from '../../retrieval/ranker.ts';
import { indent, type JsonFlag, printResult } from '../output.ts';
import { withSourceReader } from '../read-sources.ts';

interface Flags extends JsonFlag {
  top: number;
  embeddings?: string;
}

export async function search(file: string, query: string, flags: Flags): Promise<undefined> {
  const spec = /^https?:\/\//i.test(file) ? { url: file } : { path: file };
  const sources = [await withSourceReader((read) => read(spec))];
  const { top, embeddings } = flags;
  const hits = await (embeddings === undefined
    ? rankPassages(sources, query, { top })
    : (await import('../with-vectors.ts')).withVectors(embeddings, (vectors) =>
        rankPassages(sources, query, { top, vectors }),
      ));
  const passages = hits.map(({ passage: { id, text, location = {} } }) => ({ id, text, location }));
  const blocks = passages.map(({ id, text, location }) => `${id}  ${formatCitation(file, location)}\n${indent(text)}`);
  printResult(passages, flags, () => blocks.join('\n\n') || 'No passage matches.');
}
