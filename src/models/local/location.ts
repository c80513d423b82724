import { resolve } from 'node:path';
import { BrieftreeError } from '../../boundary/errors.ts';

export type HubLocation = { repo: string; file: string } | { repo: string; quant: string };
export type Location = { path: string } | HubLocation;

const PATH = /^(\.{0,2}[/\\]|[a-z]:[/\\])/i;
/** A name cannot start with a dot, so none can lead out of the cache. */
const NAME = /^\w[\w.+-]*$/;

/** Parses a `local/…` id into the location of the model's file, on disk or on the hub. */
export function parseLocation(id: string): Location {
  const name = id.slice('local/'.length);
  if (PATH.test(name)) return { path: resolve(name) };

  const [address = '', quant, ...extra] = name.split(':');
  const segments = address.split('/');
  const repo = segments.slice(0, 2).join('/');
  const file = segments.slice(2).join('/');
  const wellFormed = segments.length >= 2 && extra.length === 0 && segments.every((segment) => NAME.test(segment));
  if (wellFormed && !isGguf(address) && file === '' && NAME.test(quant ?? 'latest')) {
    return { repo, quant: quant?.toUpperCase() ?? 'latest' };
  }
  if (wellFormed && isGguf(file) && quant === undefined) return { repo, file };
  throw new BrieftreeError(
    'bad-usage',
    `${JSON.stringify(id)} does not name an embedded model. Write local/OWNER/REPO[:QUANT] or ` +
      'local/OWNER/REPO/FILE.gguf for one on Hugging Face, or local/./FILE.gguf or local//PATH/FILE.gguf for a file.',
  );
}

function isGguf(name: string): boolean {
  return name.toLowerCase().endsWith('.gguf');
}
