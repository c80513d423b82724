import type { Claim } from '../../boundary/claim.ts';
import { isObject, type Json, type JsonObject } from '../../boundary/json.ts';
import { formatNumber } from '../../claims/amount.ts';
import { RUNTIME_FIELDS } from '../markdown.ts';
import type { Report } from '../report.ts';
import type { Citations } from './citations.ts';
import { formatDay, formatHeading } from './labels.ts';
import { type Content, type Html, html, renderDefinitionList, splitIntoBlocks } from './markup.ts';
import { hasLayout, renderModelText } from './model-text.ts';
import { renderTable } from './table.ts';

// A return under a custom contract can have any shape. This file chooses a layout from the shape, and loses no field.

/** The claims to which the figures in a value may be linked. */
export interface CitationContext {
  citations: Citations;
  claims: Claim[];
  /** Whether the value is known to be about the item of these claims, so that its text need not name the item. */
  isAboutItem?: boolean;
}

/** The fields of a claim that are not listed beside it, because its evidence already shows them. */
const CLAIM_FIELDS = new Set(['statement', 'source_url', 'as_of']);
const TITLE_FIELDS = ['name', 'title', 'heading', 'headline'];
const MAX_CELL_CHARS = 160;

/** Renders the root's return as the body of the report. */
export function renderOutput(value: Json, context: CitationContext): Html[] {
  const fields = isObject(value) ? listVisibleFields(value) : [['', value] as const];
  return fields.flatMap(([key, field]) => {
    const needsHeading = fields.length > 1 || typeof field !== 'string';
    const body = typeof field === 'string' ? renderProse(field, context) : renderValue(field, context);
    return [...(needsHeading ? [html`<h2>${formatHeading(key)}</h2>`] : []), html`<div class="value">${body}</div>`];
  });
}

/** Renders the workers' returns as one table if all are flat, and otherwise as one card each. */
export function renderItems(items: Report['items'], citations: Citations): Html[] {
  const entries = items.map(({ name, value, claims }) => ({
    name,
    value: unwrapItemValue(value, name),
    context: { citations, claims, isAboutItem: true },
  }));
  const flat = entries.flatMap(({ value, ...entry }) =>
    isFlat(value) && !findMatchingClaim(value, entry.context) ? { ...entry, value } : [],
  );
  if (flat.length > 1 && flat.length === entries.length) return renderFlatTable('Item', flat);
  const cards = entries.map(({ name, value, context }) => renderCard(name, value, context));
  return splitIntoBlocks(cards, 20).map((block) => html`<div class="${cards.length > 20 && 'long'}">${block}</div>`);
}

/**
 * Removes what only repeats the item's heading. Under the heading Corveil, `{companies: [{name: 'Corveil', …}]}`
 * becomes the fields other than `name`.
 */
function unwrapItemValue(value: Json, name: string): Json {
  if (!isObject(value)) return value;
  const fields = listVisibleFields(value);
  const only = fields.length === 1 ? fields[0]?.[1] : undefined;
  const inner = Array.isArray(only) && only.length === 1 ? only[0] : only;
  const own = isObject(inner) && Object.values(inner).includes(name) ? Object.entries(inner) : fields;
  return Object.fromEntries(own.filter(([, field]) => field !== name));
}

function listVisibleFields(value: JsonObject): [string, Json][] {
  return Object.entries(value).filter(([key]) => !RUNTIME_FIELDS.has(key));
}

function renderValue(value: Json, context: CitationContext): Content {
  if (Array.isArray(value)) return value.length > 0 ? renderArray(value, context) : NONE;
  if (typeof value === 'string' && hasLayout(value)) return renderProse(value, context);
  if (!isObject(value)) return renderScalar(value, context);
  const claim = findMatchingClaim(value, context);
  return claim
    ? renderClaim(value, claim, context)
    : renderRecord(Object.entries(value), narrowToNamedItem(value, context));
}

function renderRecord(fields: [string, Json][], context: CitationContext): Html {
  if (fields.length === 0) return NONE;
  return renderDefinitionList(
    'fields',
    fields.map(([key, field]) => [formatHeading(key), renderValue(field, context)]),
  );
}

function renderArray(values: Json[], context: CitationContext): Content {
  const records = values.filter(isObject);
  const title = TITLE_FIELDS.find((key) => records.every((record) => typeof record[key] === 'string'));
  if (records.length < values.length || records.some((record) => findMatchingClaim(record, context))) {
    return html`<ul>${values.map((value) => html`<li>${renderValue(value, context)}</li>`)}</ul>`;
  }
  const entries = records.map((record) => ({
    name: title && String(record[title]),
    value: Object.fromEntries(Object.entries(record).filter(([key]) => key !== title)),
    context: narrowToNamedItem(record, context),
  }));
  if (records.length > 1 && records.every(isFlat)) return renderFlatTable(title && formatHeading(title), entries);
  return entries.map(({ name, value, context }) => renderCard(name, value, context));
}

function renderCard(name: string | undefined, value: Json, context: CitationContext): Html {
  const body = typeof value === 'string' ? renderProse(value, context) : renderValue(value, context);
  return html`<section class="entry">${name && html`<h3>${name}</h3>`}${body}</section>`;
}

function renderFlatTable(
  corner: string | undefined,
  entries: { name?: string; value: JsonObject; context: CitationContext }[],
): Html[] {
  const keys = [...new Set(entries.flatMap(({ value }) => Object.keys(value)))];
  const rows = entries.map(({ name, value, context }) => ({
    name,
    cells: keys.map((key) => renderScalar(Object.hasOwn(value, key) ? (value[key] ?? null) : null, context)),
  }));
  return renderTable({ corner, columns: keys.map((key) => ({ label: formatHeading(key) })), rows });
}

function isFlat(value: Json): value is JsonObject {
  const fits = (field: Json): boolean =>
    typeof field === 'string'
      ? field.length <= MAX_CELL_CHARS && !hasLayout(field)
      : !field || typeof field !== 'object';
  return isObject(value) && Object.values(value).every(fits);
}

const NONE = html`<span class="quiet">None</span>`;

function renderScalar(value: Json, context: CitationContext): Html {
  if (value === null || value === '') return NONE;
  if (typeof value === 'boolean') return html`${value ? 'Yes' : 'No'}`;
  // A four-digit number may be a year, so it gets no thousands separator.
  const text = typeof value === 'number' && Math.abs(value) >= 10_000 ? formatNumber(value) : String(value);
  return renderLinkedText(text, context);
}

function renderProse(text: string, context: CitationContext): Html {
  return renderModelText(text, (words, before) => renderLinkedText(words, context, before));
}

/**
 * Links figures to claims. A figure is never linked to a claim about an item that the text does not concern, even if
 * the amounts are equal.
 */
function renderLinkedText(text: string, { citations, claims, isAboutItem }: CitationContext, before = ''): Html {
  if (!/\d/.test(text)) return html`${text}`;
  const whole = before + text;
  const named = isAboutItem ? claims : claims.filter(({ item }) => item === null || whole.includes(item));
  return citations.renderUncitedText(text, named, before);
}

function findMatchingClaim({ statement }: JsonObject, { claims }: CitationContext): Claim | undefined {
  const [claim, rival] = typeof statement === 'string' ? claims.filter((one) => one.statement === statement) : [];
  return rival && rival.item !== claim?.item ? undefined : claim;
}

function renderClaim(fields: JsonObject, claim: Claim, context: CitationContext): Html {
  const sentence = context.citations.renderCitedText(claim.statement, [claim]);
  const more = Object.entries(fields)
    .filter(([key, field]) => !CLAIM_FIELDS.has(key) && field !== null)
    .map(([key, field]) => `${formatHeading(key)}: ${typeof field === 'string' ? field : JSON.stringify(field)}`);
  const aside = [...(claim.asOf ? [`As of ${formatDay(claim.asOf)}`] : []), ...more].join(' · ');
  return html`${sentence}${aside && html`<small>${aside}</small>`}`;
}

/** If a record names an item, its figures may be linked only to that item's claims. */
function narrowToNamedItem(record: JsonObject, context: CitationContext): CitationContext {
  const values = new Set(Object.values(record));
  const claims = context.claims.filter(({ item }) => item !== null && values.has(item));
  return claims.length > 0 ? { ...context, claims, isAboutItem: true } : context;
}
