import { execFileSync } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseSource } from '../src/sources/read.ts';

export interface PdfReading {
  files: number;
  pages: number;
  cpuSeconds: number;
  /** The passages that were not read by OCR. */
  passages: number;
  /** Those whose first words poppler finds on the page that they name. */
  placed: number;
  /** The figures with a comma or a point that poppler finds. */
  figures: number;
  /** Those that are in a passage of their page, or of the page before, where their sentence began. */
  kept: number;
}

const FIGURE = /\d{1,3}(?:,\d{3})+(?!\d)|\d+\.\d+/g;
const FIRST_WORDS = 8;

/** Reads every PDF in a folder, and compares it with the text that poppler's `pdftotext` finds on each page. */
export async function measurePdfReading(folder: string): Promise<PdfReading> {
  const total: PdfReading = { files: 0, pages: 0, cpuSeconds: 0, passages: 0, placed: 0, figures: 0, kept: 0 };
  for (const name of (await readdir(folder)).filter((file) => file.endsWith('.pdf'))) {
    const path = join(folder, name);
    const [bytes, before] = [await readFile(path), process.cpuUsage()];
    const { passages } = await parseSource({ path }, bytes);
    const { user, system } = process.cpuUsage(before);
    const pages = execFileSync('pdftotext', ['-raw', path, '-'], { maxBuffer: 2 ** 28 })
      .toString()
      .split('\f')
      .slice(0, -1);
    total.files++;
    total.pages += pages.length;
    total.cpuSeconds += (user + system) / 1e6;

    for (const [index, printed] of pages.entries()) {
      const findPassages = (page: number): typeof passages =>
        passages.filter(({ location }) => location?.page === page);
      // The two programs differ over spaces and hyphens.
      const letters = listWords(printed).join('');
      for (const { text, marks, location } of findPassages(index + 1)) {
        if (location?.ocr) continue;
        const words = listWords(text.slice(marks?.[0]?.start, marks?.[1]?.start)).slice(0, FIRST_WORDS);
        total.passages++;
        if (words.every((word) => letters.includes(word))) total.placed++;
      }
      const read = [...findPassages(index), ...findPassages(index + 1)].map(({ text }) => text).join('\n');
      const figures = printed.match(FIGURE) ?? [];
      total.figures += figures.length;
      total.kept += figures.filter((figure) => read.includes(figure)).length;
    }
  }
  return total;
}

function listWords(text: string): string[] {
  return (
    text
      .normalize('NFKC')
      .toLowerCase()
      .match(/\p{L}+|\p{N}+/gu) ?? []
  );
}
