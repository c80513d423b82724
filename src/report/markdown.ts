import type { Claim, Sentence, SourceSpec } from '../boundary/claim.ts';
import { isObject, type Json } from '../boundary/json.ts';
import { displayValue } from '../claims/amount.ts';
import type { Cell } from './answers.ts';
import type { Report } from './report.ts';
import { formatEnforcement, renderMarkdownTable, replaceControlCharacters, escapeMarkdown as text } from './text.ts';

/** The fields of a custom return that the runtime defines. Reports do not list them with the user's own fields. */
export const RUNTIME_FIELDS: ReadonlySet<string> = new Set(['unresolved', 'boundary_id']);

export function renderMarkdown(report: Report): string {
  const notes = new Footnotes(report.claims);
  const sentence = ({ text: words, cites }: Sentence): string => text(words) + notes.renderMarks(cites);
  const rule = ({ text: words, checked }: Report['constraints'][number]): string =>
    `${text(words)} (${formatEnforcement(checked)})`;
  const blocks = [
    `# ${text(report.name)}`,
    text(`${report.date} · ${report.model} · run ${report.runId}`),
    ...report.notices.map((notice) => `> ${text(notice)}`),
    ...report.prose.map((paragraph) => paragraph.map(sentence).join(' ')),
    ...(report.output === undefined ? [] : renderValueBlocks(report.output, '##')),
    ...renderSection('Findings', report.rows.length > 0 ? [renderFindingsTable(report, notes)] : []),
    ...renderSection(
      'Items',
      report.items.flatMap(({ name, value, claims }) => [
        `### ${text(name)}`,
        ...renderValueBlocks(value),
        ...(claims.length > 0 ? [`Found in source: ${notes.renderMarks(claims.map(({ id }) => id))}`] : []),
      ]),
    ),
    ...renderSection('Unresolved', renderList(report.unresolved.map(text))),
    ...renderSection('Kept out', renderList(report.keptOut.map(text))),
    ...renderSection('Constraints', renderList(report.constraints.map(rule))),
    ...renderSection(
      'Sources',
      renderList(report.sources.map((one) => renderMarkdownSource(one) + (one.cited ? '' : ', read and not cited'))),
    ),
    notes.renderDefinitions(),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function renderFindingsTable({ questions, rows }: Report, notes: Footnotes): string {
  const renderCell = ({ claims, conflict }: Cell): string => {
    const values = claims.map((claim) => text(displayValue(claim)) + notes.renderMarks([claim.id]));
    return conflict ? `**Conflict:** ${values.join(' or ')}` : values.join('; ') || '*unresolved*';
  };
  return renderMarkdownTable([
    ['Item', ...questions.map(({ id }) => text(id))],
    ...rows.map(({ item, cells }) => [text(item), ...cells.map(renderCell)]),
  ]);
}

/**
 * Renders a return of any shape: text as paragraphs, and anything else as lists. If `heading` is given, the fields
 * become sections at that level.
 */
function renderValueBlocks(value: Json, heading?: string): string[] {
  if (typeof value === 'string') {
    const paragraphs = replaceControlCharacters(value)
      .trim()
      .split(/\n\s*\n/);
    return paragraphs.map((paragraph) => paragraph.split('\n').map(text).join('  \n'));
  }
  if (!isObject(value)) return [renderValueLines(value).join('\n')];
  const fields = Object.entries(value).filter(([key]) => !RUNTIME_FIELDS.has(key));
  if (!heading) return [renderValueLines(Object.fromEntries(fields)).join('\n')];
  if (fields.length === 1) return fields.flatMap(([, field]) => renderValueBlocks(field));
  return fields.flatMap(([key, field]) => [`${heading} ${text(key)}`, ...renderValueBlocks(field)]);
}

function renderValueLines(value: Json): string[] {
  if (value === null || typeof value !== 'object') return [text(String(value ?? 'none'))];
  return Object.entries(value).flatMap(([key, inner]) => {
    const label = Array.isArray(value) ? '' : `${text(key)}: `;
    const lines = renderValueLines(inner);
    if (inner === null || typeof inner !== 'object' || lines.length === 0) return [`- ${label}${lines[0] ?? 'none'}`];
    // An object in a list is headed by its first field.
    const [first = '', ...rest] = label || !isObject(inner) ? [`- ${label}`.trimEnd(), ...lines] : lines;
    return [first, ...rest.map((line) => `  ${line}`)];
  });
}

function renderSection(title: string, blocks: string[]): string[] {
  return blocks.length > 0 ? [`## ${title}`, ...blocks] : [];
}

function renderList(lines: string[]): string[] {
  return lines.length > 0 ? [lines.map((line) => `- ${line}`).join('\n')] : [];
}

export function renderMarkdownSource({ name, url, redirectedTo }: SourceSpec & { name: string }): string {
  if (redirectedTo)
    return `${renderMarkdownSource({ name, url })}, redirected to ${renderMarkdownSource({ name: redirectedTo, url: redirectedTo })}`;
  const isWeb = url !== undefined && /^https?:\/\//i.test(url) && URL.canParse(url);
  const link = isWeb ? `<${new URL(url).href.replace(/[<>|\s]/g, encodeURIComponent)}>` : url && text(url);
  return !link ? text(name) : url === name ? link : `${link} (${text(name)})`;
}

/** Numbers claims in the order in which the report first cites them. */
class Footnotes {
  readonly #claims: Map<string, Claim>;
  readonly #numbers = new Map<Claim, number>();

  constructor(claims: Claim[]) {
    this.#claims = new Map(claims.map((claim) => [claim.id, claim]));
  }

  renderMarks(ids: string[]): string {
    const mark = (claim: Claim): string => {
      this.#numbers.set(claim, this.#numbers.get(claim) ?? this.#numbers.size + 1);
      return `[^${this.#numbers.get(claim)}]`;
    };
    return ids
      .flatMap((id) => this.#claims.get(id) ?? [])
      .map(mark)
      .join('');
  }

  renderDefinitions(): string {
    const lines = [...this.#numbers].map(([{ id, item, statement, asOf, source }, n]) => {
      const said = text(item ? `${item}: ${statement}` : statement);
      return `[^${n}]: ${said}${asOf ? ` (as of ${text(asOf)})` : ''} Found in source: ${renderMarkdownSource(source)}. Claim \`${id}\`.`;
    });
    return lines.join('\n');
  }
}
