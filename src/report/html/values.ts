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

// A return under a custom contract can have any shape. It is laid out by that shape, and no field is lost.

/** The claims that the value at hand can rest on. */
export interface CitationContext {
  citations: Citations;
  claims: Claim[];
  /** The value is known to be about the item of these claims, so its text need not name it. */
  isOwn?: boolean;
}

/** Fields of a claim that its evidence shows. */
const CLAIM_FIELDS = new Set(['statement', 'source_url', 'as_of']);
const TITLE_FIELDS = ['name', 'title', 'heading', 'headline'];
const MAX_CELL_CHARS = 160;

/** The root's return, as the body of the brief. */
export function renderOutput(value: Json, backing: CitationContext): Html[] {
  const fields = isObject(value) ? listVisibleFields(value) : [['', value] as const];
  return fields.flatMap(([key, field]) => {
    const needsHeading = fields.length > 1 || typeof field !== 'string';
    const body = typeof field === 'string' ? renderProse(field, backing) : renderValue(field, backing);
    return [...(needsHeading ? [html`<h2>${formatHeading(key)}</h2>`] : []), html`<div class="value">${body}</div>`];
  });
}

/** The workers' returns: one table if all are flat, and otherwise a card for each. */
export function renderItems(items: Report['items'], citations: Citations): Html[] {
  const entries = items.map(({ name, value, claims }) => ({
    name,
    value: unwrapItemValue(value, name),
    backing: { citations, claims, isOwn: true },
  }));
  const flat = entries.flatMap(({ value, ...entry }) =>
    isFlat(value) && !findMatchingClaim(value, entry.backing) ? { ...entry, value } : [],
  );
  if (flat.length > 1 && flat.length === entries.length) return renderFlatTable('Item', flat);
  const cards = entries.map(({ name, value, backing }) => renderCard(name, value, backing));
  return splitIntoBlocks(cards, 20).map((block) => html`<div class="${cards.length > 20 && 'long'}">${block}</div>`);
}

/** `{companies: [{name: 'Corveil', …}]}` under the heading Corveil is just what follows the name. */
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

function renderValue(value: Json, backing: CitationContext): Content {
  if (Array.isArray(value)) return value.length > 0 ? renderArray(value, backing) : NONE;
  if (typeof value === 'string' && hasLayout(value)) return renderProse(value, backing);
  if (!isObject(value)) return renderScalar(value, backing);
  const claim = findMatchingClaim(value, backing);
  return claim
    ? renderClaim(value, claim, backing)
    : renderRecord(Object.entries(value), narrowToNamedItem(value, backing));
}

function renderRecord(fields: [string, Json][], backing: CitationContext): Html {
  if (fields.length === 0) return NONE;
  return renderDefinitionList(
    'fields',
    fields.map(([key, field]) => [formatHeading(key), renderValue(field, backing)]),
  );
}

function renderArray(values: Json[], backing: CitationContext): Content {
  const records = values.filter(isObject);
  const title = TITLE_FIELDS.find((key) => records.every((record) => typeof record[key] === 'string'));
  if (records.length < values.length || records.some((record) => findMatchingClaim(record, backing))) {
    return html`<ul>${values.map((value) => html`<li>${renderValue(value, backing)}</li>`)}</ul>`;
  }
  const entries = records.map((record) => ({
    name: title && String(record[title]),
    value: Object.fromEntries(Object.entries(record).filter(([key]) => key !== title)),
    backing: narrowToNamedItem(record, backing),
  }));
  if (records.length > 1 && records.every(isFlat)) return renderFlatTable(title && formatHeading(title), entries);
  return entries.map(({ name, value, backing }) => renderCard(name, value, backing));
}

function renderCard(name: string | undefined, value: Json, backing: CitationContext): Html {
  const body = typeof value === 'string' ? renderProse(value, backing) : renderValue(value, backing);
  return html`<section class="entry">${name && html`<h3>${name}</h3>`}${body}</section>`;
}

function renderFlatTable(
  corner: string | undefined,
  entries: { name?: string; value: JsonObject; backing: CitationContext }[],
): Html[] {
  const keys = [...new Set(entries.flatMap(({ value }) => Object.keys(value)))];
  const rows = entries.map(({ name, value, backing }) => ({
    name,
    cells: keys.map((key) => renderScalar(Object.hasOwn(value, key) ? (value[key] ?? null) : null, backing)),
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

function renderScalar(value: Json, backing: CitationContext): Html {
  if (value === null || value === '') return NONE;
  if (typeof value === 'boolean') return html`${value ? 'Yes' : 'No'}`;
  // A number of four digits may be a year.
  const text = typeof value === 'number' && Math.abs(value) >= 10_000 ? formatNumber(value) : String(value);
  return renderLinkedText(text, backing);
}

function renderProse(text: string, backing: CitationContext): Html {
  return renderModelText(text, (words, before) => renderLinkedText(words, backing, before));
}

/** A figure is never tied to the claim of an item that the text is not about, however equal the amounts are. */
function renderLinkedText(text: string, { citations, claims, isOwn }: CitationContext, before = ''): Html {
  if (!/\d/.test(text)) return html`${text}`;
  const whole = before + text;
  const named = isOwn ? claims : claims.filter(({ item }) => item === null || whole.includes(item));
  return citations.renderUncitedText(text, named, before);
}

function findMatchingClaim({ statement }: JsonObject, { claims }: CitationContext): Claim | undefined {
  const [claim, rival] = typeof statement === 'string' ? claims.filter((one) => one.statement === statement) : [];
  return rival && rival.item !== claim?.item ? undefined : claim;
}

function renderClaim(fields: JsonObject, claim: Claim, backing: CitationContext): Html {
  const sentence = backing.citations.renderCitedText(claim.statement, [claim]);
  const more = Object.entries(fields)
    .filter(([key, field]) => !CLAIM_FIELDS.has(key) && field !== null)
    .map(([key, field]) => `${formatHeading(key)}: ${typeof field === 'string' ? field : JSON.stringify(field)}`);
  const aside = [...(claim.asOf ? [`As of ${formatDay(claim.asOf)}`] : []), ...more].join(' · ');
  return html`${sentence}${aside && html`<small>${aside}</small>`}`;
}

/** A record that names an item rests only on that item's claims. */
function narrowToNamedItem(record: JsonObject, backing: CitationContext): CitationContext {
  const values = new Set(Object.values(record));
  const claims = backing.claims.filter(({ item }) => item !== null && values.has(item));
  return claims.length > 0 ? { ...backing, claims, isOwn: true } : backing;
}
