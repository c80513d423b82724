import { replaceControlCharacters } from '../report/text.ts';

// Results go to stdout and everything else goes to stderr. Control characters are replaced in both.

export interface JsonFlag {
  json?: boolean;
}

export function print(text: string): void {
  process.stdout.write(`${replaceControlCharacters(text).replace(/\n+$/, '')}\n`);
}

export function printToStderr(text: string): void {
  process.stderr.write(`${replaceControlCharacters(text)}\n`);
}

/** Prints `value` as JSON under `--json`, and otherwise as the text that `format` returns. */
export function printResult<T>(value: T, { json }: JsonFlag, format: (value: T) => string): void {
  if (!json) return void print(format(value));
  const escapeCharacter = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  print(JSON.stringify(value, null, 2).replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escapeCharacter));
}

export function indent(text: string, prefix = '  '): string {
  return text.replace(/^(?=.)/gm, prefix);
}

export function formatSection(title: string, lines: string[]): string {
  return lines.length > 0 ? `${title}\n${indent(lines.join('\n'))}` : '';
}

export function joinSections(texts: string[]): string {
  return texts.filter(Boolean).join('\n\n');
}
