import type { Claim, Sentence, SourceSpec } from '../boundary/claim.ts';
import { isObject, type Json } from '../boundary/json.ts';
import { displayValue } from '../claims/amount.ts';
import type { Cell } from './answers.ts';
import type { Report } from './report.ts';
import { enforcementOf, markdownTable, printable, markdownText as text } from './text.ts';

/** Fields of a custom return that the report gives in its own way. */
export const RUNTIME_FIELDS: ReadonlySet<string> = new Set(['unresolved', 'boundary_id']);

export function markdownOf(report: Report): string {
  const notes = new Footnotes(report.claims);
  const sentence = ({ text: words, cites }: Sentence): string => text(words) + notes.marks(cites);
  const rule = ({ text: words, checked }: Report['constraints'][number]): string =>
    `${text(words)} (${enforcementOf(checked)})`;
  const blocks = [
    `# ${text(report.name)}`,
    text(`${report.date} · ${report.model} · run ${report.runId}`),
    ...report.notices.map((notice) => `> ${text(notice)}`),
    ...report.prose.map((paragraph) => paragraph.map(sentence).join(' ')),
    ...(report.output === undefined ? [] : blocksOf(report.output, '##')),
    ...section('Findings', report.rows.length > 0 ? [tableOf(report, notes)] : []),
    ...section(
      'Items',
      report.items.flatMap(({ name, value, claims }) => [
        `### ${text(name)}`,
        ...blocksOf(value),
        ...(claims.length > 0 ? [`Found in source: ${notes.marks(claims.map(({ id }) => id))}`] : []),
      ]),
    ),
    ...section('Unresolved', list(report.unresolved.map(text))),
    ...section('Kept out', list(report.keptOut.map(text))),
    ...section('Constraints', list(report.constraints.map(rule))),
    ...section(
      'Sources',
      list(report.sources.map((one) => sourceText(one) + (one.cited ? '' : ', read and not cited'))),
    ),
    notes.definitions(),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function tableOf({ questions, rows }: Report, notes: Footnotes): string {
  const cellText = ({ claims, conflict }: Cell): string => {
    const values = claims.map((claim) => text(displayValue(claim)) + notes.marks([claim.id]));
    return conflict ? `**Conflict:** ${values.join(' or ')}` : values.join('; ') || '*unresolved*';
  };
  return markdownTable([
    ['Item', ...questions.map(({ id }) => text(id))],
    ...rows.map(({ item, cells }) => [text(item), ...cells.map(cellText)]),
  ]);
}

/** A return of any shape: text as paragraphs, and the rest as lists. With `heading`, each field gets one. */
function blocksOf(value: Json, heading?: string): string[] {
  if (typeof value === 'string') {
    const paragraphs = printable(value)
      .trim()
      .split(/\n\s*\n/);
    return paragraphs.map((paragraph) => paragraph.split('\n').map(text).join('  \n'));
  }
  if (!isObject(value)) return [linesOf(value).join('\n')];
  const fields = Object.entries(value).filter(([key]) => !RUNTIME_FIELDS.has(key));
  if (!heading) return [linesOf(Object.fromEntries(fields)).join('\n')];
  if (fields.length === 1) return fields.flatMap(([, field]) => blocksOf(field));
  return fields.flatMap(([key, field]) => [`${heading} ${text(key)}`, ...blocksOf(field)]);
}

function linesOf(value: Json): string[] {
  if (value === null || typeof value !== 'object') return [text(String(value ?? 'none'))];
  return Object.entries(value).flatMap(([key, inner]) => {
    const label = Array.isArray(value) ? '' : `${text(key)}: `;
    const lines = linesOf(inner);
    if (inner === null || typeof inner !== 'object' || lines.length === 0) return [`- ${label}${lines[0] ?? 'none'}`];
    // An object in a list is headed by its first field.
    const [first = '', ...rest] = label || !isObject(inner) ? [`- ${label}`.trimEnd(), ...lines] : lines;
    return [first, ...rest.map((line) => `  ${line}`)];
  });
}

function section(title: string, blocks: string[]): string[] {
  return blocks.length > 0 ? [`## ${title}`, ...blocks] : [];
}

function list(lines: string[]): string[] {
  return lines.length > 0 ? [lines.map((line) => `- ${line}`).join('\n')] : [];
}

export function sourceText({ name, url, redirectedTo }: SourceSpec & { name: string }): string {
  if (redirectedTo)
    return `${sourceText({ name, url })}, redirected to ${sourceText({ name: redirectedTo, url: redirectedTo })}`;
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

  marks(ids: string[]): string {
    const mark = (claim: Claim): string => {
      this.#numbers.set(claim, this.#numbers.get(claim) ?? this.#numbers.size + 1);
      return `[^${this.#numbers.get(claim)}]`;
    };
    return ids
      .flatMap((id) => this.#claims.get(id) ?? [])
      .map(mark)
      .join('');
  }

  definitions(): string {
    const lines = [...this.#numbers].map(([{ id, item, statement, asOf, source }, n]) => {
      const said = text(item ? `${item}: ${statement}` : statement);
      return `[^${n}]: ${said}${asOf ? ` (as of ${text(asOf)})` : ''} Found in source: ${sourceText(source)}. Claim \`${id}\`.`;
    });
    return lines.join('\n');
  }
}
