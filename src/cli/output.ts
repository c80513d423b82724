import { replaceControlCharacters } from '../report/text.ts';

// Results go to stdout and all else to stderr. No text reaches either with its control characters.

export interface JsonFlag {
  json?: boolean;
}

export function print(text: string): void {
  process.stdout.write(`${replaceControlCharacters(text).replace(/\n+$/, '')}\n`);
}

export function printToStderr(text: string): void {
  process.stderr.write(`${replaceControlCharacters(text)}\n`);
}

/** Prints `value` as JSON if that was asked for, or else in words. */
export function printResult<T>(value: T, { json }: JsonFlag, inWords: (value: T) => string): void {
  if (!json) return void print(inWords(value));
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  print(JSON.stringify(value, null, 2).replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escaped));
}

export function indent(text: string, prefix = '  '): string {
  return text.replace(/^(?=.)/gm, prefix);
}
