import { extname } from 'node:path';
import { unreadableError } from './document.ts';

export type Format = 'pdf' | 'docx' | 'pptx' | 'xlsx' | 'ods' | 'html' | 'markdown' | 'json' | 'csv' | 'text';

/**
 * The patterns match an extension or the end of a media type. `text/plain` is absent, as servers send it for anything.
 */
const NAMED_FORMATS: [RegExp, Format][] = [
  [/(?:[./]x?html?|xhtml\+xml)$/, 'html'],
  [/[./]pdf$/, 'pdf'],
  [/[./-](?:mdx?|markdown)$/, 'markdown'],
  [/[./+-](?:jsonl?|ndjson|geojson)$/, 'json'],
  [/[./](?:csv|tsv|tab-separated-values)$/, 'csv'],
];

/** A zip file holds the names of its entries, and OpenDocument's media type, uncompressed. */
const ZIPPED_FORMATS: [string, Format][] = [
  ['mimetypeapplication/vnd.oasis.opendocument.spreadsheet', 'ods'],
  ['word/document', 'docx'],
  ['ppt/presentation.xml', 'pptx'],
  ['xl/workbook.xml', 'xlsx'],
];

export async function detectFormat(
  bytes: Buffer,
  { fileName, contentType = '' }: { fileName: string; contentType?: string },
): Promise<Format> {
  const start = bytes.toString('utf8', 0, 1024).trimStart();
  if (start.startsWith('%PDF-')) return 'pdf';
  const zipped = start.startsWith('PK\u0003\u0004') && ZIPPED_FORMATS.find(([entry]) => bytes.includes(entry));
  if (zipped) return zipped[1];
  if (/^MIME-Version:/im.test(start) && /multipart\/related/i.test(start)) {
    throw unreadableError('it is a web archive (MHTML). Save the page as HTML only, or as PDF.');
  }
  for (const hint of [contentType.split(';')[0] ?? '', extname(fileName)]) {
    const known = NAMED_FORMATS.find(([pattern]) => pattern.test(hint.trim().toLowerCase()));
    if (known) return known[1];
  }
  return start.startsWith('<') && /<(?:!doctype html|html|body|div|p|table)[\s>]/i.test(start) ? 'html' : 'text';
}
