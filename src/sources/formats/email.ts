import { decodeBuffer } from 'encoding-sniffer';
import PostalMime, { type Address, type Attachment, type Email } from 'postal-mime';
import { getErrorMessage } from '../../boundary/errors.ts';
import {
  type Block,
  checkPartCount,
  cleanText,
  clip,
  type Document,
  parseMetadataDate,
  unreadableError,
} from '../document.ts';
import { readHtml } from './html.ts';
import { readPlainText } from './plain-text.ts';

interface EmailOptions {
  /** Reads an attachment with the reader of its own format. */
  readAttachment(bytes: Buffer, file: { fileName: string; contentType: string }): Promise<Document>;
  signal?: AbortSignal;
}

const MAX_NAME = 200;
/** A smaller picture within the message is taken for a logo. */
const MIN_INLINE_IMAGE_BYTES = 20_000;
const SIGNATURE = /^application\/(?:x-)?(?:pkcs7|pgp)-signature$/;
const ENCRYPTED = /^(?:multipart\/encrypted|application\/(?:x-)?pkcs7-mime)/i;

export async function readEmail(bytes: Buffer, options: EmailOptions): Promise<Document> {
  const email = await parseEmail(bytes);
  const contentType = findHeader(email, 'content-type');
  if (ENCRYPTED.test(contentType)) {
    throw unreadableError(
      'the email is encrypted, or sealed with S/MIME. Open it in a mail program and save it as PDF.',
    );
  }
  const parts = [{ blocks: [...describeHeaders(email), ...readBody(email)], warnings: checkBody(email, bytes) }];
  const names = new Set<string>();
  let count = 0;
  for (const [index, attachment] of email.attachments.filter(isContent).entries()) {
    const given = clip(cleanHeader(attachment.filename ?? ''), MAX_NAME).normalize('NFC') || `attachment ${index + 1}`;
    const name = names.has(given) ? `${given} (${index + 1})` : given;
    names.add(name);
    const part = await readAttached(attachment, name, options);
    count += part.blocks.reduce((sum, block) => sum + (block.kind === 'table' ? block.rows.length : 1), 0);
    checkPartCount(count, 'lines');
    parts.push(part);
  }
  return {
    title: cleanHeader(email.subject ?? ''),
    // The parsed date is in UTC, which can be another day than the sender's.
    date: parseMetadataDate(/\d{1,2} \w{3} \d{4}/.exec(findHeader(email, 'date'))?.[0] ?? email.date),
    blocks: parts.flatMap(({ blocks }) => blocks),
    warnings: parts.flatMap(({ warnings }) => warnings),
  };
}

async function parseEmail(bytes: Buffer): Promise<Email> {
  // A byte-order mark or an empty line at the top would hide the headers.
  const start = /^(?:\xEF\xBB\xBF)?\s*/.exec(bytes.toString('latin1', 0, 1024))?.[0].length;
  const email = await PostalMime.parse(bytes.subarray(start), { forceRfc822Attachments: true }).catch(
    (error: unknown) => {
      throw unreadableError(`the email cannot be taken apart (${getErrorMessage(error)}). Save it as PDF.`);
    },
  );
  if (email.from || email.to || email.subject) return email;
  throw unreadableError(
    'it has no sender, recipient or subject, so it is not an email. Save the message again as .eml.',
  );
}

/** The TextDecoder of Node 20 reads Windows-1252 as Latin-1, which turns € and curly quotes into control characters. */
function repairWindows1252(text: string): string {
  return text.replace(/[\x80-\x9F]+/g, (run) =>
    decodeBuffer(Buffer.from(run, 'latin1'), { userEncoding: 'windows-1252' }),
  );
}

function cleanHeader(value: string): string {
  return cleanText(repairWindows1252(value));
}

function findHeader({ headers }: Email, name: string): string {
  return headers.find(({ key }) => key === name)?.value ?? '';
}

function describeHeaders(email: Email): Block[] {
  const subject = cleanHeader(email.subject ?? '');
  const fields = {
    From: formatAddresses(email.from && [email.from]),
    To: formatAddresses(email.to),
    Cc: formatAddresses(email.cc),
    Date: findHeader(email, 'date'),
  };
  const lines = Object.entries(fields)
    .filter(([, value]) => value)
    .map(([name, value]): Block => ({ kind: 'paragraph', text: cleanHeader(`${name}: ${value}`) }));
  return [{ kind: 'paragraph', text: subject || 'No subject', level: 1 }, ...lines];
}

function formatAddresses(addresses: Address[] = []): string {
  return addresses
    .flatMap((address) => address.group ?? [address])
    .map(({ name, address }) => (name && address ? `${name} <${address}>` : name || address))
    .join(', ');
}

/** A message usually has its text in two forms. The HTML is read, because it keeps tables. */
function readBody({ html = '', text = '' }: Email): Block[] {
  const { blocks } = readHtml(repairWindows1252(html));
  if (blocks.length > 0) return blocks;
  const lines = repairWindows1252(text).split(/\r\n?|\n/);
  checkPartCount(lines.length, 'lines');
  return readPlainText(lines.join('\n')).blocks;
}

function checkBody(email: Email, bytes: Buffer): string[] {
  const boundary = /^multipart\/.*?boundary="?([^";]+)/is.exec(findHeader(email, 'content-type'))?.[1]?.trim();
  if (!bytes.includes('\n') || (boundary && !bytes.includes(`--${boundary}--`))) {
    throw unreadableError('the email is damaged or cut short. Save it again from the mail program.');
  }
  const isGarbled = (email.html ?? email.text)?.includes('\uFFFD');
  return isGarbled
    ? ['Some characters are not in the encoding that the email declares, and were lost. Save it as PDF.']
    : [];
}

function isContent({ mimeType, related, content }: Attachment): boolean {
  const isLogo = related && mimeType.startsWith('image/') && toBuffer(content).length < MIN_INLINE_IMAGE_BYTES;
  return !isLogo && !SIGNATURE.test(mimeType);
}

/** An attachment that cannot be read costs a warning, and not the message. */
async function readAttached(
  { content, filename, mimeType }: Attachment,
  name: string,
  { readAttachment, signal }: EmailOptions,
): Promise<{ blocks: Block[]; warnings: string[] }> {
  try {
    // Mail programs guess the media type, so it counts only for a file without an extension.
    const file = { fileName: filename ?? '', contentType: filename?.includes('.') ? '' : mimeType };
    const { blocks, warnings = [] } = await readAttachment(toBuffer(content), file);
    if (blocks.length === 0) throw unreadableError('it holds no text.');
    return {
      blocks: blocks.map((block) => {
        const inner = block.location?.attachment;
        return { ...block, location: { ...block.location, attachment: inner ? `${name} > ${inner}` : name } };
      }),
      warnings: warnings.map((warning) => `In the attachment ${name}: ${warning}`),
    };
  } catch (error) {
    signal?.throwIfAborted();
    return { blocks: [], warnings: [`The attachment ${name} was not read: ${getErrorMessage(error)}`] };
  }
}

function toBuffer(content: Attachment['content']): Buffer {
  return Buffer.from(content instanceof ArrayBuffer ? new Uint8Array(content) : content);
}
