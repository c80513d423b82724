import { readAsset } from './assets.ts';

const STYLESHEETS = ['base.css', 'panel.css', 'excerpt.css', 'brief.css', 'charts.css', 'tree.css', 'print.css'];

/** Loads the styles of the exported file. The viewer uses them too, and adds its own. */
export async function loadSharedStyles(): Promise<string> {
  const sheets = STYLESHEETS.map(readAsset);
  return (await Promise.all(sheets)).join('\n');
}
