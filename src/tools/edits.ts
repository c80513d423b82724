// Edits decode a file as Latin-1, one character per byte, so untouched bytes are preserved in any encoding.

const BOM = '\xef\xbb\xbf';

export interface Edit {
  bytes: Buffer;
  /** The first line that changed, from 1. */
  line: number;
}

/** Replaces the one occurrence of `oldText`. LF and CRLF match each other. */
export function replaceOnce(file: Buffer, oldText: string, newText: string): Edit {
  if (oldText === '') throw new Error('old_str is empty. Use insert to add lines.');
  const content = file.toString('latin1');
  const plain = content.replaceAll('\r\n', '\n');
  const wanted = encode(oldText, '\n');
  const at = plain.indexOf(wanted);
  if (at < 0) throw new Error('old_str is not in the file. It must match exactly, with its spaces and indentation.');
  const again = plain.indexOf(wanted, at + 1);
  if (again >= 0) {
    const lines = `${findLineNumber(plain, at)} and ${findLineNumber(plain, again)}`;
    throw new Error(`old_str occurs more than once, first on lines ${lines}. Include more of the text around it.`);
  }
  const before = content.slice(0, toOriginalOffset(content, at));
  const after = content.slice(toOriginalOffset(content, at + wanted.length));
  return {
    bytes: Buffer.from(before + encode(newText, detectLineEnding(content)) + after, 'latin1'),
    line: findLineNumber(plain, at),
  };
}

/** Inserts whole lines after line `after`. Line 0 is the start of the file. */
export function insertLines(file: Buffer, after: number, text: string): Edit {
  const content = file.toString('latin1');
  const bom = content.startsWith(BOM) ? BOM : '';
  const lines = content === bom ? [] : content.slice(bom.length).split(/(?<=\n)/);
  if (after > lines.length) throw new Error(`insert_line must be from 0 to ${lines.length}.`);
  const ending = detectLineEnding(content);
  const head = lines.slice(0, after).join('');
  const added = encode(text.replace(/\r?\n$/, ''), ending);
  const middle = head === '' || head.endsWith('\n') ? added + ending : ending + added;
  return { bytes: Buffer.from(bom + head + middle + lines.slice(after).join(''), 'latin1'), line: after + 1 };
}

/** Replaces a file's whole content, and keeps its line endings and byte-order mark. */
export function rewrite(file: Buffer | undefined, text: string): Edit {
  const content = file?.toString('latin1') ?? '';
  const body = detectLineEnding(content) === '\r\n' ? encode(text, '\r\n') : Buffer.from(text).toString('latin1');
  const bom = content.startsWith(BOM) && !body.startsWith(BOM) ? BOM : '';
  return { bytes: Buffer.from(bom + body, 'latin1'), line: 1 };
}

function encode(text: string, ending: string): string {
  return Buffer.from(text.replace(/\r?\n/g, ending)).toString('latin1');
}

/** Returns the line ending that most of the file uses. */
function detectLineEnding(content: string): string {
  const crlf = content.split('\r\n').length - 1;
  const lf = content.split('\n').length - 1 - crlf;
  return crlf > lf ? '\r\n' : '\n';
}

/** Converts an offset that counts each CRLF as one character into an offset in `content`. */
function toOriginalOffset(content: string, plainOffset: number): number {
  let offset = 0;
  for (let step = 0; step < plainOffset; step++) offset += content.startsWith('\r\n', offset) ? 2 : 1;
  return offset;
}

function findLineNumber(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}
