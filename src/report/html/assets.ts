import { readFile } from 'node:fs/promises';

/** Reads a stylesheet or a script of this folder. The build puts their text in this module, so that a bundle has it. */
export function readAsset(name: string): Promise<string> {
  return readFile(new URL(name, import.meta.url), 'utf8');
}
