import { hash } from 'node:crypto';

/** 132 bits of SHA-256. */
export function digest(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 22);
}

export function computeRef(text: string): string {
  return `~${digest(text)}`;
}

/** Whatever looks like a reference in a row or a blob. Mistaking text for one only keeps a blob for longer. */
export function findRefs(text: string): string[] {
  return text.match(/~[\w-]{22}/g) ?? [];
}

/** For ids that people and models copy. */
export function hexDigest(text: string, digits: number): string {
  return hash('sha256', text, 'hex').slice(0, digits);
}
