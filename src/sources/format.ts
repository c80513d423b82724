import { isUtf8 } from 'node:buffer';
import { detectFormat, type Format } from './detect.ts';
import { checkPartCount, type Document, unreadableError } from './document.ts';

export interface FormatHints {
  fileName: string;
  /** The Content-Type that a server gave. */
  contentType?: string;
  signal?: AbortSignal;
  /** How many emails the file is attached within. */
  depth?: number;
}

const MAX_ATTACHMENT_DEPTH = 5;

type Reader = (bytes: Buffer, hints: FormatHints) => Promise<Document>;

/** One row for each format that is read. A reader and its libraries are loaded when they are first needed. */
const READERS: Record<Format, Reader> = {
  pdf: async (bytes, { signal }) => (await import('./formats/pdf.ts')).readPdf(bytes, signal),
  image: async (bytes, { signal }) => (await import('./formats/image.ts')).readImage(bytes, signal),

  docx: async (bytes) => (await import('./formats/office/docx.ts')).readDocx(bytes),
  pptx: async (bytes) => (await import('./formats/office/pptx.ts')).readPptx(bytes),
  xlsx: async (bytes) => (await import('./formats/office/workbook.ts')).readSpreadsheet(bytes, 'xlsx'),
  ods: async (bytes) => (await import('./formats/office/workbook.ts')).readSpreadsheet(bytes, 'ods'),
  email: async (bytes, hints) => {
    const depth = (hints.depth ?? 0) + 1;
    if (depth > MAX_ATTACHMENT_DEPTH) {
      throw unreadableError(
        `emails are attached more than ${MAX_ATTACHMENT_DEPTH} deep. Save it as a file of its own.`,
      );
    }
    return (await import('./formats/email.ts')).readEmail(bytes, {
      readAttachment: (content, file) => readDocument(content, { ...hints, ...file, depth }),
      signal: hints.signal,
    });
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
  return READERS[await detectFormat(bytes, hints)](bytes, hints);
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
    throw unreadableError('it is a binary file. Save it as PDF, DOCX, XLSX, PPTX, HTML, CSV or text.');
  }
  if (format !== 'html' && text.includes('\uFFFD') && !isUtf8(bytes)) {
    throw unreadableError('it is not in UTF-8. Save it again with that encoding.');
  }
  if (text.trim() === '') throw unreadableError('it is empty.');
  if (format !== 'html' && format !== 'json') checkLineCount(text);
  return text.replace(/\r\n?/g, '\n');
}
