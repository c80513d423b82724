import { formatLocation } from '../boundary/citation.ts';
import type { Claim, Derivation, Sentence, SourceSpec } from '../boundary/claim.ts';
import { getLabel } from '../boundary/contract.ts';
import { isObject, type Json } from '../boundary/json.ts';
import { chooseSeparator, labelAnswer } from '../cells/answered.ts';
import { replacesAnswer } from '../cells/settle.ts';
import { formatNotice } from './notices.ts';
import type { Report, ReportCell, ReportSentence } from './report.ts';
import { formatEnforcement, renderMarkdownTable, replaceControlCharacters, escapeMarkdown as text } from './text.ts';

/** The fields of a custom return that the runtime defines. Reports do not list them with the user's own fields. */
export const RUNTIME_FIELDS: ReadonlySet<string> = new Set(['unresolved', 'boundary_id']);

export function renderMarkdown(report: Report): string {
  const notes = new Footnotes(report.citable);
  const sentence = (one: ReportSentence): string =>
    text(one.text) +
    notes.renderMarks(one.cites) +
    notes.renderCalculations(one) +
    (one.correction ? ` **${text(one.correction)}**` : '');
  const rule = ({ text: words, checked }: Report['constraints'][number]): string =>
    `${text(words)} (${formatEnforcement(checked)})`;
  const blocks = [
    `# ${text(report.name)}`,
    text(`${report.date} · ${report.model} · run ${report.runId}`),
    ...report.notices.map((notice) => `> ${text(formatNotice(notice))}`),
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
  const renderCell = ({ status, evidence, conflict, display, decision }: ReportCell, column: number): string => {
    if (decision?.was !== undefined) {
      const notice = [status === 'corrected' && decision.was ? `corrected from ${decision.was}` : status, decision.note]
        .filter(Boolean)
        .join(': ');
      return `${text(display || 'None')} *(${text(notice)})*${notes.renderMarks(evidence.map(({ id }) => id))}`;
    }
    if (evidence.length === 0) return status === 'failed' || status === 'running' ? `*${status}*` : '*unresolved*';
    const many = questions[column]?.many;
    const values = evidence.map((claim) => text(labelAnswer(claim, evidence, many)) + notes.renderMarks([claim.id]));
    if (status !== 'review') return values.join('; ');
    return `**${conflict ? 'Conflict' : 'Review'}:** ${values.join(chooseSeparator(evidence))}`;
  };
  return renderMarkdownTable([
    ['Item', ...questions.map((question) => text(getLabel(question)))],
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
  readonly #numbers = new Map<Claim | Derivation, number>();

  constructor(claims: Claim[]) {
    this.#claims = new Map(claims.map((claim) => [claim.id, claim]));
  }

  renderMarks(ids: string[]): string {
    return ids
      .flatMap((id) => this.#claims.get(id) ?? [])
      .map((claim) => this.#renderMark(claim))
      .join('');
  }

  /** Adds a note for each figure of a sentence that code calculated. */
  renderCalculations({ figures = [] }: Sentence): string {
    return figures.flatMap(({ derivation }) => (derivation ? this.#renderMark(derivation) : [])).join('');
  }

  #renderMark(note: Claim | Derivation): string {
    this.#numbers.set(note, this.#numbers.get(note) ?? this.#numbers.size + 1);
    return `[^${this.#numbers.get(note)}]`;
  }

  renderDefinitions(): string {
    // A calculation cites its inputs, so the map grows while it is read.
    const lines: string[] = [];
    for (const [claim, n] of this.#numbers) {
      if (!('id' in claim)) {
        lines.push(`[^${n}]: Calculated: ${text(claim.text)}.`);
        continue;
      }
      const { id, item, statement, asOf, doubt } = claim;
      const said = text(item ? `${item}: ${statement}` : statement) + (asOf ? ` (as of ${text(asOf)})` : '');
      const held = doubt ? ` **Needs review:** ${text(doubt.reason)}` : '';
      lines.push(`[^${n}]: ${said} ${this.#renderEvidence(claim)}.${held} Claim \`${id}\`.`);
    }
    return lines.join('\n');
  }

  #renderEvidence({ derivation, quote, source, location, doubt, decision }: Claim): string {
    if (decision && replacesAnswer(decision)) {
      const note = decision.note ? ` (“${text(decision.note)}”)` : '';
      return `Given by the user on ${decision.at.slice(0, 10)}${note}`;
    }
    const cite = (origin: string, place: Claim['location'] = {}): string =>
      [origin, text(formatLocation(place))].filter(Boolean).join(', ');
    if (!derivation) {
      const words = quote ? `“${text(quote)}”, ` : '';
      return `${doubt ? 'Source' : 'Found in source'}: ${words}${cite(renderMarkdownSource(source), location)}`;
    }
    const marks = this.renderMarks(derivation.inputs.flatMap(({ claim }) => claim ?? []));
    const places = new Set(
      derivation.inputs.flatMap(({ evidence }) => (evidence ? cite(text(evidence.source), evidence.location) : [])),
    );
    return `Calculated: ${text(derivation.text)}${marks}${places.size > 0 ? `, from ${[...places].join(' and ')}` : ''}`;
  }
}
