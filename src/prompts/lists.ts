export function formatBullets(lines: string[]): string {
  return lines.map((line) => `- ${line}`).join('\n');
}
