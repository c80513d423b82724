import { hash } from 'node:crypto';

/** Returns the first 132 bits of the text's SHA-256 hash, in base64url. */
export function digest(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 22);
}

export function computeRef(text: string): string {
  return `~${digest(text)}`;
}

/** Finds everything that looks like a reference. A false match is harmless: it only keeps a blob for longer. */
export function findRefs(text: string): string[] {
  return text.match(/~[\w-]{22}/g) ?? [];
}

/** Finds the hashes of the source files that stored JSON mentions. */
export function findFileHashes(text: string): string[] {
  return text.match(/(?<="hash":")[0-9a-f]{64}/g) ?? [];
}

/** Returns a short hexadecimal hash, for ids that people and models have to copy. */
export function hexDigest(text: string, digits: number): string {
  return hash('sha256', text, 'hex').slice(0, digits);
}
