import { extname } from 'node:path';
import { isZip, openArchive } from './archive.ts';
import { unreadableError } from './document.ts';
import { describeUnsupported, describeUnsupportedZip } from './unsupported.ts';

export type Format =
  'pdf' | 'image' | 'docx' | 'pptx' | 'xlsx' | 'ods' | 'email' | 'html' | 'markdown' | 'json' | 'csv' | 'text';

/**
 * The patterns match an extension or the end of a media type. `text/plain` is absent, as servers send it for anything.
 */
const NAMED_FORMATS: [RegExp, Format][] = [
  [/(?:[./]x?html?|xhtml\+xml)$/, 'html'],
  [/[./]pdf$/, 'pdf'],
  [/\.eml$|^message\/rfc822$/, 'email'],
  [/[./-](?:mdx?|markdown)$/, 'markdown'],
  [/[./+-](?:jsonl?|ndjson|geojson)$/, 'json'],
  [/[./](?:csv|tsv|tab-separated-values)$/, 'csv'],
];

/** The patterns match the name of an entry or, for OpenDocument, the media type in the archive. */
const ZIPPED_FORMATS: [RegExp, Format][] = [
  [/^application\/vnd\.oasis\.opendocument\.spreadsheet/, 'ods'],
  [/^word\/document\d*\.xml$/i, 'docx'],
  [/^ppt\/presentation\.xml$/i, 'pptx'],
  [/^xl\/workbook\.xml$/i, 'xlsx'],
];

/** The first bytes, in hex, of PNG, JPEG, TIFF in both byte orders, GIF, WebP and BMP. */
const IMAGE_SIGNATURE = /^(?:89504e47|ffd8ff|49492a00|4d4d002a|474946383[79]61|52494646.{8}57454250|424d.{8}00000000)/;

/** What a refusal calls an archive whose contents are not known yet. */
const ZIPPED_KINDS: [RegExp, string][] = [
  [/\.do[ct][xm]$/i, 'Word file'],
  [/\.p(?:pt|ps|ot)[xm]$/i, 'PowerPoint file'],
  [/\.xl[st][xm]$/i, 'Excel file'],
  [/\.ods$/i, 'OpenDocument spreadsheet'],
];

/** Finds the format of a file. One that is recognised but not read is refused by name. */
export async function detectFormat(
  bytes: Buffer,
  { fileName, contentType = '' }: { fileName: string; contentType?: string },
): Promise<Format> {
  const start = bytes.toString('utf8', 0, 1024).trimStart();
  if (start.startsWith('%PDF-')) return 'pdf';
  if (IMAGE_SIGNATURE.test(bytes.toString('hex', 0, 12))) return 'image';
  if (isZip(bytes)) return detectZippedFormat(bytes, fileName);
  if (isEmail(bytes, fileName)) return 'email';
  const unsupported = describeUnsupported(bytes, fileName);
  if (unsupported) throw unreadableError(unsupported);
  if (/^MIME-Version:/im.test(start) && /multipart\/related/i.test(start)) {
    throw unreadableError('it is a web archive (MHTML). Save the page as HTML only, or as PDF.');
  }
  for (const hint of [contentType.split(';')[0] ?? '', extname(fileName)]) {
    const known = NAMED_FORMATS.find(([pattern]) => pattern.test(hint.trim().toLowerCase()));
    if (known) return known[1];
  }
  return start.startsWith('<') && /<(?:!doctype html|html|body|div|p|table)[\s>]/i.test(start) ? 'html' : 'text';
}

function detectZippedFormat(bytes: Buffer, fileName: string): Format {
  const archive = openArchive(bytes, ZIPPED_KINDS.find(([pattern]) => pattern.test(fileName))?.[1]);
  const names = [archive.read('mimetype')?.toString('latin1', 0, 100) ?? '', ...archive.names];
  const known = ZIPPED_FORMATS.find(([pattern]) => names.some((name) => pattern.test(name)));
  if (!known) throw unreadableError(describeUnsupportedZip(names));
  return known[1];
}

/** A memo that is typed with From and To has no MIME version, and a saved web page has no recipient. */
function isEmail(bytes: Buffer, fileName: string): boolean {
  const [headers = ''] = bytes
    .toString('utf8', 0, 65_536)
    .trimStart()
    .split(/\n\r?\n/, 1);
  if (!/^From:/im.test(headers)) return false;
  if (/\.eml$/i.test(fileName)) return true;
  return /^[\w-]+:/.test(headers) && /^To:/im.test(headers) && /^(?:MIME-Version|Message-ID):/im.test(headers);
}
