import { formatCitation } from '../../boundary/citation.ts';
import { SourceIndex } from '../../retrieval/source-index.ts';
import { indent, type JsonFlag, printResult } from '../output.ts';
import { withSourceReader } from '../read-sources.ts';

export async function search(file: string, query: string, flags: JsonFlag & { top: number }): Promise<undefined> {
  const spec = /^https?:\/\//i.test(file) ? { url: file } : { path: file };
  const index = new SourceIndex([await withSourceReader((read) => read(spec))]);
  const passages = index
    .search(query, flags)
    .map(({ passage: { id, text, location = {} } }) => ({ id, text, location }));
  index.close();
  const blocks = passages.map(({ id, text, location }) => `${id}  ${formatCitation(file, location)}\n${indent(text)}`);
  printResult(passages, flags, () => blocks.join('\n\n') || 'No passage matches.');
}
