// The formats that are recognised but not read. Each is refused by name, with what to do about it.
import { extname } from 'node:path';

const UNPACK = 'Unpack it, and name the files in it.';
const SAVE_AS_DOCX = 'Save it as DOCX or PDF.';
const SAVE_AS_XLSX = 'Save it as XLSX.';
const SAVE_AS_PPTX = 'Save it as PPTX or PDF.';

/** The patterns match the start of a file, decoded as Latin-1. */
const SIGNATURES: [RegExp, string][] = [
  [/^(?:\xEF\xBB\xBF)?\s*\{\\rtf/, `it is an RTF (Rich Text Format) file. ${SAVE_AS_DOCX}`],
  [/^\xFFWPC/, `it is a WordPerfect file. ${SAVE_AS_DOCX}`],
  [/^%!PS/, 'it is a PostScript file. Convert it to PDF.'],
  [/^\p{Cc}\x8B/u, `it is a gzip archive. ${UNPACK}`],
  [/^7z\xBC\xAF/, `it is a 7-Zip archive. ${UNPACK}`],
  [/^Rar!\p{Cc}{2}/u, `it is a RAR archive. ${UNPACK}`],
  [/^BZh\d1AY&SY/, `it is a bzip2 archive. ${UNPACK}`],
  [/^\xFD7zXZ/, `it is an xz archive. ${UNPACK}`],
  [/^\(\xB5\/\xFD/, `it is a Zstandard archive. ${UNPACK}`],
  [/^.{257}ustar(?: {2})?\0/s, `it is a tar archive. ${UNPACK}`],
  [/^PK\p{Cc}{2}/u, `it is a zip archive. ${UNPACK}`],
  [/^SQLite format 3\0/, 'it is an SQLite database. Export its tables as CSV.'],
  [/^PAR1\p{Cc}/u, 'it is a Parquet file. Export it as CSV.'],
  [/^!BDN/, 'it is an Outlook mailbox (PST). Save its messages as .eml files.'],
  [/^x\x9F>"/, 'it is a winmail.dat file from Outlook. Ask the sender to attach the files again.'],
  [/^From \S+ .*\d\d:\d\d.*\r?\n[\w-]+: /, 'it is a mailbox (mbox). Save its messages as .eml files.'],
  [/^\0{2}..ftyp(?:hei[cx]|mif1|avif)/s, 'it is a HEIC or AVIF picture. Save it as PNG or JPEG.'],
  [
    /^(?:\0{2}..ftyp|ID3\p{Cc}\0|OggS\0|RIFF.{4}(?:WAVE|AVI ))/su,
    'it is a sound or video file. Give a transcript of it.',
  ],
  [/^\W*<\?xml.*(?:progid="Word\.|<w:wordDocument)/s, `it is a Word XML file. ${SAVE_AS_DOCX}`],
  [
    /^\W*<\?xml.*(?:progid="Excel\.|<Workbook\s[^>]*office:spreadsheet)/s,
    `it is an Excel 2003 XML file. ${SAVE_AS_XLSX}`,
  ],
  [/^\W*<\?xml[^>]*>\s*<office:document\s/, 'it is a flat OpenDocument file. Save it as DOCX, XLSX, PPTX or PDF.'],
];

const COMPOUND_FILE = Buffer.from('D0CF11E0A1B11AE1', 'hex');

/** Old and encrypted Office files share one container, and differ in the names of the streams within it. */
const STREAMS: [stream: string, extension: string, cause: string][] = [
  ['__substg1.0_', '.msg', 'it is an Outlook message (MSG). Save it as .eml or PDF.'],
  ['EncryptedPackage', '', 'it is an Office file that is protected by a password. Save a copy without one.'],
  ['PowerPoint Document', '.ppt', `it is a PowerPoint 97-2003 file (PPT). ${SAVE_AS_PPTX}`],
  ['WordDocument', '.doc', `it is a Word 97-2003 file (DOC). ${SAVE_AS_DOCX}`],
  ['Workbook', '.xls', `it is an Excel 97-2003 file (XLS). ${SAVE_AS_XLSX}`],
];

/** The patterns match the name of an entry or, for OpenDocument and EPUB, the media type in the archive. */
const ZIPPED: [RegExp, string][] = [
  [/opendocument\.text/, `it is an OpenDocument text file (ODT). ${SAVE_AS_DOCX}`],
  [/opendocument\.presentation/, `it is an OpenDocument presentation (ODP). ${SAVE_AS_PPTX}`],
  [/opendocument\./, 'it is an OpenDocument file that is not a spreadsheet. Save it as PDF.'],
  [/^application\/epub/, 'it is an EPUB book. Convert it to PDF or HTML.'],
  [/^xl\/workbook\.bin$/, `it is a binary Excel workbook (XLSB). ${SAVE_AS_XLSX}`],
  [/^Index(?:\.zip|\/Document\.iwa)$/, 'it is a Pages, Numbers or Keynote file. Export it as DOCX, XLSX, PPTX or PDF.'],
  [/\.fdseq$/, 'it is an XPS file. Convert it to PDF.'],
];

/** Returns the cause for refusing a file, if its first bytes show a format that is not read. */
export function describeUnsupported(bytes: Buffer, fileName: string): string | undefined {
  if (bytes.subarray(0, COMPOUND_FILE.length).equals(COMPOUND_FILE)) return describeCompoundFile(bytes, fileName);
  const start = bytes.toString('latin1', 0, 1024);
  if (fileName.startsWith('~$') && start.includes('\0')) {
    return 'it is the lock file that Office keeps beside an open document. Close the document, or delete this file.';
  }
  return SIGNATURES.find(([pattern]) => pattern.test(start))?.[1];
}

/** Returns the cause for refusing a zip archive, given its media type and the names of its entries. */
export function describeUnsupportedZip(names: string[]): string {
  return ZIPPED.find(([pattern]) => names.some((name) => pattern.test(name)))?.[1] ?? `it is a zip archive. ${UNPACK}`;
}

function describeCompoundFile(bytes: Buffer, fileName: string): string {
  const found = STREAMS.filter(([stream]) => bytes.includes(stream, 0, 'utf16le'));
  // A document that has another embedded in it has the streams of both.
  const match = found.find(([, extension]) => extension === extname(fileName).toLowerCase()) ?? found[0];
  return match?.[2] ?? 'it is an old or damaged Office file. Save it as DOCX, XLSX, PPTX or PDF.';
}
