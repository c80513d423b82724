import { isUtf8 } from 'node:buffer';
import { detectFormat, type Format } from './detect.ts';
import { checkPartCount, type Document, unreadableError } from './document.ts';

export interface FormatHints {
  fileName: string;
  /** The Content-Type that a server gave. */
  contentType?: string;
  signal?: AbortSignal;
}

type Reader = (bytes: Buffer, hints: FormatHints) => Promise<Document>;

/** One row for each format that is read. A reader and its libraries are loaded when they are first needed. */
const READERS: Partial<Record<Format, Reader>> = {
  pdf: async (bytes, { signal }) => {
    const document = await (await import('./formats/pdf.ts')).readPdf(bytes, signal);
    if (document.blocks.length > 0) return document;
    throw unreadableError('the PDF has no text, and may be a scan. Run it through OCR first.');
  },

  html: async (bytes, hints) => (await import('./formats/html.ts')).readHtml(await decode(bytes, 'html', hints)),
  markdown: async (bytes, hints) =>
    (await import('./formats/markdown.ts')).readMarkdown(await decode(bytes, 'markdown', hints)),
  json: async (bytes, hints) => (await import('./formats/json.ts')).readJson(await decode(bytes, 'json', hints)),
  csv: async (bytes, hints) => (await import('./formats/csv.ts')).readCsv(await decode(bytes, 'csv', hints)),
  text: async (bytes, hints) =>
    (await import('./formats/plain-text.ts')).readPlainText(await decode(bytes, 'text', hints)),
};

/** Reads bytes in whichever format they are. */
export async function readDocument(bytes: Buffer, hints: FormatHints): Promise<Document> {
  const format = await detectFormat(bytes, hints);
  const read = READERS[format];
  if (!read) throw unreadableError(`it is a ${format.toUpperCase()} file, which cannot be read. Save it as PDF.`);
  return read(bytes, hints);
}

function checkLineCount(text: string): void {
  for (let at = text.indexOf('\n'), count = 1; at >= 0; at = text.indexOf('\n', at + 1))
    checkPartCount(count++, 'lines');
}

async function decode(bytes: Buffer, format: Format, { contentType = '' }: FormatHints): Promise<string> {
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
  if (text.trim() === '') throw unreadableError('it is empty.');
  if (format !== 'html' && format !== 'json') checkLineCount(text);
  return text.replace(/\r\n?/g, '\n');
}
