import MarkdownIt from 'markdown-it';
import { parseDocument } from 'yaml';
import { type Document, parseMetadataDate, unreadableError } from '../document.ts';
import { readHtml } from './html.ts';

const FRONT_MATTER = /^---[ \t]*\n([\s\S]{0,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)/;

/** markdown-it silently drops anything nested deeper than this. A list and its item each count as a level. */
const MAX_DEPTH = 100;
/** markdown-it needs about a kilobyte of memory for each line and table cell. */
const MAX_PIECES = 1_000_000;

const markdown = new MarkdownIt({ html: true, breaks: false });
// A link keeps only its words, so there is no address to refuse or rewrite.
markdown.validateLink = () => true;

export function readMarkdown(text: string): Document {
  if (text.split(/[\n|]/, MAX_PIECES + 1).length > MAX_PIECES) {
    throw unreadableError(`it has more than ${MAX_PIECES.toLocaleString('en')} lines and table cells. Split it.`);
  }
  const front = FRONT_MATTER.exec(text);
  const fields = parseDocument(front?.[1] ?? '', { schema: 'failsafe' });
  const title = fields.get('title');
  const date = parseMetadataDate(fields.get('date') ?? fields.get('published') ?? fields.get('Date'));
  // Front matter stays in the text: it may hold facts, and three dashes may be no more than a rule.
  const body = front ? `${front[1]?.replaceAll('\n', '  \n')}\n\n${text.slice(front[0].length)}` : text;
  const tokens = markdown.parse(body, {});
  if (tokens.some(({ level }) => level >= MAX_DEPTH - 1)) {
    throw unreadableError(`its lists or quotations are nested ${MAX_DEPTH} deep. Name it .txt to read it as text.`);
  }
  const { blocks } = readHtml(markdown.renderer.render(tokens, markdown.options, {}));
  return { title: typeof title === 'string' ? title : undefined, date, blocks };
}
