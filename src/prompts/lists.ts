import { estimateTokens } from '../boundary/tokens.ts';

export function formatBullets(lines: string[]): string {
  return lines.map((line) => `- ${line}`).join('\n');
}

/** Returns as many of the first lines as fit. The first line is always included. */
export function takeFittingLines(lines: string[], tokens: number): string[] {
  let left = tokens;
  return lines.filter((line, i) => {
    left -= estimateTokens(line) + 1;
    return left >= 0 || i === 0;
  });
}
