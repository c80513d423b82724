import { readFile } from 'node:fs/promises';

const STYLESHEETS = ['base.css', 'panel.css', 'brief.css', 'tree.css', 'print.css'];

/** The styles of the exported file, which the viewer adds to. */
export async function loadSharedStyles(): Promise<string> {
  const sheets = STYLESHEETS.map((name) => readFile(new URL(name, import.meta.url), 'utf8'));
  return (await Promise.all(sheets)).join('\n');
}
