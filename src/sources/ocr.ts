import { type ExecFileException, execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { cleanText, unreadableError } from './document.ts';
import { parseOcrPages, type RecognizedPage } from './ocr-layout.ts';

const SECONDS_PER_PAGE = 120;
const MAX_OUTPUT_BYTES = 256 * 2 ** 20;

/** What a warning says of pages on which tesseract was unsure of many words. */
export const FAINT_SCAN =
  'hard to read by OCR, so words may be wrong or missing. Scan at 300 dpi or, for a language other than English, set BRIEFTREE_OCR_LANGUAGES.';

/** The languages to recognise, by tesseract's codes. */
export function getOcrLanguages(env = process.env): string[] {
  return env.BRIEFTREE_OCR_LANGUAGES?.match(/[^\s,+]+/g) ?? ['eng'];
}

/** Lists the languages that tesseract has data for. Returns undefined if tesseract is not installed. */
export async function listInstalledLanguages(env = process.env): Promise<string[] | undefined> {
  const listing = await promisify(execFile)('tesseract', ['--list-langs'], { env, timeout: 30_000 }).catch(() => {});
  return listing?.stdout.trim().split(/\r?\n/).slice(1);
}

/** Says why OCR cannot run and what to install, or returns undefined if it can. */
export async function findOcrFault(env = process.env): Promise<string | undefined> {
  const installed = await listInstalledLanguages(env);
  if (!installed)
    return 'tesseract is not installed. Install it (apt install tesseract-ocr, or brew install tesseract).';
  // With one of several languages missing, tesseract would carry on and misread that language.
  const missing = getOcrLanguages(env).filter((language) => !installed.includes(language));
  if (missing.length === 0) return undefined;
  const packages = missing.map((language) => `tesseract-ocr-${language.replaceAll('_', '-')}`).join(' ');
  return (
    `tesseract has no data for the language ${missing.join(', ')}. Install it (apt install ${packages}), ` +
    `or set BRIEFTREE_OCR_LANGUAGES to some of these: ${installed.join(', ')}.`
  );
}

/**
 * Recognises each page of an image. The bytes must be known to be an image, because tesseract takes any other input
 * for a list of files to open.
 */
export async function recognizePages(
  image: Uint8Array,
  { signal, pages = 1 }: { signal?: AbortSignal; pages?: number } = {},
): Promise<RecognizedPage[]> {
  const seconds = SECONDS_PER_PAGE * pages;
  // Mode 1 also turns a page that was scanned sideways or upside down.
  const args = ['stdin', 'stdout', '-l', getOcrLanguages().join('+'), '--psm', '1', '-c', 'tessedit_create_tsv=1'];
  const running = promisify(execFile)('tesseract', args, {
    // Files are already read in parallel, and tesseract's own threads slow each other down on a busy machine.
    env: { ...process.env, OMP_THREAD_LIMIT: '1' },
    timeout: seconds * 1000,
    maxBuffer: MAX_OUTPUT_BYTES,
    signal,
  });
  // If tesseract stops reading early, its exit status gives the cause.
  running.child.stdin?.on('error', () => {}).end(image);
  const { stdout } = await running.catch((error: ExecFileException) => {
    signal?.throwIfAborted();
    if (error.killed) throw unreadableError(`OCR took more than ${seconds} seconds. Scan it at a lower resolution.`);
    const [reason = error.message] = error.stderr?.trim().split('\n') ?? [];
    throw unreadableError(`the image is damaged (${cleanText(reason)}). Save it again.`);
  });
  return parseOcrPages(stdout);
}
