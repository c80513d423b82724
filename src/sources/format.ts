import { isUtf8 } from 'node:buffer';
import { extname } from 'node:path';
import { checkPartCount, type Document, unreadableError } from './document.ts';

type Format = 'html' | 'pdf' | 'markdown' | 'json' | 'csv' | 'text';

export interface FormatHints {
  fileName: string;
  /** The Content-Type that a server gave. */
  contentType?: string;
  signal?: AbortSignal;
}

/**
 * The patterns match an extension or the end of a media type. `text/plain` is absent, as servers send it for anything.
 */
const FORMATS: [RegExp, Format][] = [
  [/(?:[./]x?html?|xhtml\+xml)$/, 'html'],
  [/[./]pdf$/, 'pdf'],
  [/[./-](?:mdx?|markdown)$/, 'markdown'],
  [/[./+-](?:jsonl?|ndjson|geojson)$/, 'json'],
  [/[./](?:csv|tsv|tab-separated-values)$/, 'csv'],
];

/** Reads bytes in whichever format they are. Each format's library is loaded when it is first needed. */
export async function readDocument(bytes: Buffer, hints: FormatHints): Promise<Document> {
  const format = detectFormat(bytes, hints);
  if (format === 'pdf') {
    const document = await (await import('./formats/pdf.ts')).readPdf(bytes, hints.signal);
    if (document.blocks.length > 0) return document;
    throw unreadableError('the PDF has no text, and may be a scan. Run it through OCR first.');
  }
  const text = await decode(bytes, format, hints.contentType);
  if (text.trim() === '') throw unreadableError('it is empty.');
  if (format !== 'html' && format !== 'json') checkLineCount(text);
  switch (format) {
    case 'html':
      return (await import('./formats/html.ts')).readHtml(text);
    case 'markdown':
      return (await import('./formats/markdown.ts')).readMarkdown(text);
    case 'json':
      return (await import('./formats/json.ts')).readJson(text);
    case 'csv':
      return (await import('./formats/csv.ts')).readCsv(text);
    case 'text':
      return (await import('./formats/plain-text.ts')).readPlainText(text);
  }
}

function checkLineCount(text: string): void {
  for (let at = text.indexOf('\n'), count = 1; at >= 0; at = text.indexOf('\n', at + 1))
    checkPartCount(count++, 'lines');
}

function detectFormat(bytes: Buffer, { fileName, contentType = '' }: FormatHints): Format {
  const start = bytes.toString('utf8', 0, 1024).trimStart();
  if (start.startsWith('%PDF-')) return 'pdf';
  if (/^MIME-Version:/im.test(start) && /multipart\/related/i.test(start)) {
    throw unreadableError('it is a web archive (MHTML). Save the page as HTML only, or as PDF.');
  }
  for (const hint of [contentType.split(';')[0] ?? '', extname(fileName)]) {
    const known = FORMATS.find(([pattern]) => pattern.test(hint.trim().toLowerCase()));
    if (known) return known[1];
  }
  return start.startsWith('<') && /<(?:!doctype html|html|body|div|p|table)[\s>]/i.test(start) ? 'html' : 'text';
}

async function decode(bytes: Buffer, format: Format, contentType = ''): Promise<string> {
  const { decodeBuffer } = await import('encoding-sniffer');
  const text = decodeBuffer(bytes, {
    // Browsers use the same default for a page that declares no encoding.
    defaultEncoding: format === 'html' && !isUtf8(bytes) ? 'windows-1252' : 'utf-8',
    transportLayerEncodingLabel: /charset="?([\w-]+)/i.exec(contentType)?.[1],
    // Only HTML declares its encoding in its text. Four bytes hold any byte-order mark.
    maxBytes: format === 'html' ? 1024 : 4,
  });
  if (text.slice(0, 8000).includes('\0')) {
    throw unreadableError('it is a binary file. Save it as HTML, PDF, Markdown, text, JSON or CSV.');
  }
  if (format !== 'html' && text.includes('\uFFFD') && !isUtf8(bytes)) {
    throw unreadableError('it is not in UTF-8. Save it again with that encoding.');
  }
  return text.replace(/\r\n?/g, '\n');
}
