import { html as escaping, raw } from 'hono/html';
import type { HtmlEscapedString } from 'hono/utils/html';
import type { BoundaryRecord, RunRecord } from '../../journal/record.ts';
import { replaceControlCharacters } from '../text.ts';

export type Html = HtmlEscapedString;
export type Content = Html | string | number | false | null | undefined | Content[];

/** The number of rows in one block of a long list. The browser lays out only the blocks that are in view. */
export const BLOCK_ROWS = 100;

/**
 * A template tag that escapes every interpolated string, so that markup can come only from the templates themselves.
 */
export function html(strings: TemplateStringsArray, ...values: Content[]): Html {
  return escaping(strings, ...values.map(sanitiseContent)) as Html;
}

function sanitiseContent(value: Content): Content {
  if (Array.isArray(value)) return value.map(sanitiseContent);
  return typeof value === 'string' ? replaceControlCharacters(value) : value;
}

export const LOGO = html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" color="#2b8a72" fill="currentColor" aria-hidden="true"><path d="M3.5 4h9M8 4v8h4" fill="none" stroke="currentColor" stroke-width="1.25"/><circle cx="3" cy="4" r="2.5"/><circle cx="13" cy="4" r="2.25"/><circle cx="13" cy="12" r="2.25"/></svg>`;

export function renderDocument({ title, head, body }: { title: string; head: Html; body: Html }): string {
  return String(html`${raw('<!doctype html>')}
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
${head}
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(LOGO)}">
</head>
<body>${body}</body>
</html>
`);
}

/** Renders a link for an HTTP or HTTPS address. Any other address stays plain text. */
export function renderWebLink(url: string): Html {
  const parsed = URL.parse(url);
  if (parsed?.protocol !== 'https:' && parsed?.protocol !== 'http:') return html`${url}`;
  return html`<a href="${parsed.href}" target="_blank" rel="noopener noreferrer">${url}</a>`;
}

export type Status = RunRecord['status'] | BoundaryRecord['status'];

export function renderBadge(status: Status): Html {
  return html`<span class="badge state ${status}">${status}</span>`;
}

export function splitIntoBlocks<T>(rows: T[], size = BLOCK_ROWS): T[][] {
  return Array.from({ length: Math.ceil(rows.length / size) }, (_, i) => rows.slice(i * size, (i + 1) * size));
}

/** Puts a heading above the blocks. A section without blocks is left out. */
export function renderSection(title: string, blocks: Html[]): Html[] {
  return blocks.length > 0 ? [html`<h2>${title}</h2>`, ...blocks] : [];
}

export function renderList(className: string, items: Content[]): Html[] {
  const long = items.length > BLOCK_ROWS && ' long';
  return splitIntoBlocks(items).map(
    (block) => html`<ul class="lines ${className}${long}">${block.map((item) => html`<li>${item}</li>`)}</ul>`,
  );
}

/** Renders labelled values, and leaves out those that are absent. */
export function renderDefinitionList(className: string, pairs: [label: string, value: Content][]): Html {
  const given = pairs.filter(([, value]) => value || value === 0);
  return html`<dl class="${className}">${given.map(([label, value]) => html`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;
}
