import type { Env } from './model.ts';

const MASK = '[secret]';
const SECRET_NAME =
  /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|PAT)(_\d+)?$|^PGPASSWORD$/i;
const URL_PASSWORD = /^[a-z][a-z0-9+.-]*:\/\/[^:/@]*:([^@/]+)@/i;
const MIN_LENGTH = 8;
const MIN_LENGTH_IF_ALL_LETTERS = 16;

/** Finds the values of variables that are named like secrets, and passwords inside URLs. */
export function findSecrets(env: Env): string[] {
  const values = Object.entries(env).map(([name, value = '']) =>
    SECRET_NAME.test(name) ? value.trim() : (URL_PASSWORD.exec(value)?.[1] ?? ''),
  );
  return [...new Set(values.filter(isDistinctive))];
}

/**
 * Masking a placeholder such as `password`, or digits alone, would also damage ordinary words, figures and JSON
 * numbers.
 */
function isDistinctive(value: string): boolean {
  if (/^[\d.+-]*$/.test(value)) return false;
  return value.length >= (/^[a-z]+$/i.test(value) ? MIN_LENGTH_IF_ALL_LETTERS : MIN_LENGTH);
}

/** Returns a function that masks each secret, also when it is JSON-encoded once or twice. JSON text stays valid. */
export function createMasker(secrets: string[]): (text: string) => string {
  const spellings = secrets
    .filter(Boolean)
    .flatMap((secret) => [secret, escapeAsJson(secret), escapeAsJson(escapeAsJson(secret))]);
  const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce(maskOne, text);
}

function escapeAsJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function maskOne(text: string, secret: string): string {
  let masked = '';
  let from = 0;
  for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, from)) {
    masked += text.slice(from, findEscapeStart(text, at, from)) + MASK;
    from = at + secret.length;
  }
  return masked + text.slice(from);
}

/** When a match begins inside an escape, such as after the backslash of `\n`, the whole escape is masked with it. */
function findEscapeStart(text: string, at: number, floor: number): number {
  const open = /\\(u[0-9a-f]{0,3})?$/i.exec(text.slice(Math.max(floor, at - 5), at));
  if (!open) return at;
  const start = at - open[0].length;
  let first = start;
  while (first > floor && text[first - 1] === '\\') first--;
  return (start - first) % 2 === 0 ? start : at;
}
