import { raw } from 'hono/html';
import MarkdownIt, { type Token } from 'markdown-it';
import { replaceControlCharacters } from '../text.ts';
import { type Html, html } from './markup.ts';

/**
 * Renders a piece of plain text. `before` is the text that leads up to it: its heading, and the start of its paragraph
 * or row.
 */
type TextRenderer = (text: string, before: string) => Html;

const MAX_PRECEDING_CHARS = 2000;

// Only layout rules are enabled. Tags, links, images and entities are not parsed, so they stay as the model typed them.
const markdown = new MarkdownIt('zero', { breaks: true }).enable([
  'heading',
  'list',
  'table',
  'fence',
  'blockquote',
  'hr',
  'newline',
  'emphasis',
  'backticks',
]);
markdown.renderer.rules.text = (tokens, i) => String(tokens[i]?.meta?.rendered);

/** Detects line breaks or bold text. Models write long answers in Markdown, whether or not they are asked to. */
export function hasLayout(text: string): boolean {
  return /\S\s*\n\s*\S|\*\*\S/.test(text.slice(0, 10_000));
}

/** Returns undefined for text that is nested so deeply that markdown-it would drop some of it. */
export function parseModelText(text: string): Token[] | undefined {
  const tokens = markdown.parse(replaceControlCharacters(text), {});
  return tokens.some(({ level }) => level >= 18) ? undefined : tokens;
}

/** Renders a model's text, keeping its Markdown layout. */
export function renderModelText(text: string, renderText: TextRenderer): Html {
  if (!hasLayout(text)) return html`<div class="prose"><p>${renderText(text, '')}</p></div>`;
  const tokens = parseModelText(text);
  if (!tokens) return html`<pre>${text}</pre>`;
  let [heading, before] = ['', ''];
  for (const token of tokens) {
    if (token.type.startsWith('heading_')) token.tag = token.markup.length <= 2 ? 'h3' : 'h4';
    if (token.type === 'heading_open') [heading, before] = ['', ''];
    if (token.type === 'heading_close') heading = before;
    if (token.type === 'paragraph_open' || token.type === 'tr_open') before = heading;
    for (const piece of token.children?.filter(({ type }) => type === 'text') ?? []) {
      piece.meta = { rendered: renderText(piece.content, before) };
      before = `${before}${piece.content} `.slice(-MAX_PRECEDING_CHARS);
    }
  }
  return html`<div class="prose">${raw(markdown.renderer.render(tokens, markdown.options, {}))}</div>`;
}
