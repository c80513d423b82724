import type { Usage } from '../boundary/usage.ts';

// This file holds the text formatting that every output format shares.

/**
 * Control characters could move a terminal's cursor or reverse a line, so they are replaced. Tabs and line feeds are
 * kept.
 */
export function replaceControlCharacters(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(/[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu, '\ufffd');
}

export function toSingleLine(text: string): string {
  return replaceControlCharacters(text).replace(/\s+/g, ' ').trim();
}

/** Returns one line of at most `length` characters, which ends in an ellipsis if it was cut. */
export function truncateLine(text: string, length: number): string {
  const characters = [...toSingleLine(text)];
  return characters.length > length
    ? `${characters
        .slice(0, length - 1)
        .join('')
        .trimEnd()}…`
    : characters.join('');
}

/** Escapes text so that Markdown shows it literally, wherever it stands in a line. */
export function escapeMarkdown(text: string): string {
  return toSingleLine(text)
    .replace(/[\\`*[\]<|~]|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, '\\$&')
    .replace(/^[#>]|^[-+=](?=[\s=-]|$)/, '\\$&')
    .replace(/^(\d+)([.)])(?=\s|$)/, '$1\\$2');
}

export function renderMarkdownTable(rows: string[][]): string {
  const [header = [], ...body] = rows;
  return [header, header.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export function formatCount(n: number, noun: string, plural = `${noun}s`): string {
  return `${n.toLocaleString('en-US')} ${n === 1 ? noun : plural}`;
}

export function formatDollars(usd: number | null): string {
  if (usd === null) return 'price unknown';
  if (usd < 0.001) return `$${usd.toLocaleString('en-US', { maximumSignificantDigits: 2 })}`;
  return `$${usd.toFixed(usd < 0.01 ? 4 : usd < 100 ? 3 : 2)}`;
}

/** With `brief`, an unknown price is omitted, so that a long list does not repeat "price unknown" on every line. */
export function formatUsage(usage: Usage, { brief = false } = {}): string {
  const { calls, inputTokens, outputTokens, usd, estimated, answeredUsd = usd, interruptedUsd } = usage;
  const price = brief && usd === null ? '' : `, ${formatDollars(answeredUsd)}`;
  const text = `${formatCount(calls, 'call')}, ${formatCount(inputTokens + outputTokens, 'token')}${price}`;
  if (interruptedUsd) return `${text}, and an estimate of ${formatDollars(interruptedUsd)} for interrupted calls`;
  return estimated ? `${text} (in part an estimate)` : text;
}

/** Pads the cells so that the columns line up in a terminal. */
export function formatColumns(rows: string[][]): string {
  const clean = rows.map((cells) => cells.map(toSingleLine));
  const widths = (clean[0] ?? []).map((_, i) => clean.reduce((most, row) => Math.max(most, row[i]?.length ?? 0), 0));
  const formatLine = (cells: string[]): string => cells.map((cell, i) => cell.padEnd(widths[i] ?? 0)).join('  ');
  return clean.map((cells) => formatLine(cells).trimEnd()).join('\n');
}

export function formatEnforcement(checked: boolean): string {
  return checked ? 'checked by code' : 'the model is only told';
}
