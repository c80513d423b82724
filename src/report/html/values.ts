import type { Claim } from '../../boundary/claim.ts';
import { isObject, type Json, type JsonObject } from '../../boundary/json.ts';
import { formatNumber } from '../../claims/amount.ts';
import { RUNTIME_FIELDS } from '../markdown.ts';
import type { Report } from '../report.ts';
import type { Citations } from './citations.ts';
import { type Content, facts, type Html, html, inBlocks } from './markup.ts';
import { hasLayout, modelText } from './model-text.ts';
import { tableOf } from './table.ts';
import { dayText, headingOf } from './words.ts';

// A return under a custom contract can have any shape. It is laid out by that shape, and no field is lost.

/** The claims that the value at hand can rest on. */
export interface Backing {
  citations: Citations;
  claims: Claim[];
  /** The value is known to be about the item of these claims, so its text need not name it. */
  isOwn?: boolean;
}

/** Fields of a claim that its evidence shows. */
const CLAIM_FIELDS = new Set(['statement', 'source_url', 'as_of']);
const TITLE_FIELDS = ['name', 'title', 'heading', 'headline'];
const MOST_IN_CELL = 160;

/** The root's return, as the body of the brief. */
export function outputOf(value: Json, backing: Backing): Html[] {
  const fields = isObject(value) ? fieldsOf(value) : [['', value] as const];
  return fields.flatMap(([key, field]) => {
    const needsHeading = fields.length > 1 || typeof field !== 'string';
    const body = typeof field === 'string' ? textOf(field, backing) : blockOf(field, backing);
    return [...(needsHeading ? [html`<h2>${headingOf(key)}</h2>`] : []), html`<div class="value">${body}</div>`];
  });
}

/** The workers' returns: one table if all are flat, and otherwise a card for each. */
export function itemsOf(items: Report['items'], citations: Citations): Html[] {
  const entries = items.map(({ name, value, claims }) => ({
    name,
    value: aboutItem(value, name),
    backing: { citations, claims, isOwn: true },
  }));
  const flat = entries.flatMap(({ value, ...entry }) =>
    isFlat(value) && !claimIn(value, entry.backing) ? { ...entry, value } : [],
  );
  if (flat.length > 1 && flat.length === entries.length) return flatTable('Item', flat);
  const cards = entries.map(({ name, value, backing }) => card(name, value, backing));
  return inBlocks(cards, 20).map((block) => html`<div class="${cards.length > 20 && 'long'}">${block}</div>`);
}

/** `{companies: [{name: 'Corveil', …}]}` under the heading Corveil is just what follows the name. */
function aboutItem(value: Json, name: string): Json {
  if (!isObject(value)) return value;
  const fields = fieldsOf(value);
  const only = fields.length === 1 ? fields[0]?.[1] : undefined;
  const inner = Array.isArray(only) && only.length === 1 ? only[0] : only;
  const own = isObject(inner) && Object.values(inner).includes(name) ? Object.entries(inner) : fields;
  return Object.fromEntries(own.filter(([, field]) => field !== name));
}

function fieldsOf(value: JsonObject): [string, Json][] {
  return Object.entries(value).filter(([key]) => !RUNTIME_FIELDS.has(key));
}

function blockOf(value: Json, backing: Backing): Content {
  if (Array.isArray(value)) return value.length > 0 ? listOf(value, backing) : NONE;
  if (typeof value === 'string' && hasLayout(value)) return textOf(value, backing);
  if (!isObject(value)) return scalarOf(value, backing);
  const claim = claimIn(value, backing);
  return claim ? claimOf(value, claim, backing) : recordOf(Object.entries(value), about(value, backing));
}

function recordOf(fields: [string, Json][], backing: Backing): Html {
  if (fields.length === 0) return NONE;
  return facts(
    'fields',
    fields.map(([key, field]) => [headingOf(key), blockOf(field, backing)]),
  );
}

function listOf(values: Json[], backing: Backing): Content {
  const records = values.filter(isObject);
  const title = TITLE_FIELDS.find((key) => records.every((record) => typeof record[key] === 'string'));
  if (records.length < values.length || records.some((record) => claimIn(record, backing))) {
    return html`<ul>${values.map((value) => html`<li>${blockOf(value, backing)}</li>`)}</ul>`;
  }
  const entries = records.map((record) => ({
    name: title && String(record[title]),
    value: Object.fromEntries(Object.entries(record).filter(([key]) => key !== title)),
    backing: about(record, backing),
  }));
  if (records.length > 1 && records.every(isFlat)) return flatTable(title && headingOf(title), entries);
  return entries.map(({ name, value, backing }) => card(name, value, backing));
}

function card(name: string | undefined, value: Json, backing: Backing): Html {
  const body = typeof value === 'string' ? textOf(value, backing) : blockOf(value, backing);
  return html`<section class="entry">${name && html`<h3>${name}</h3>`}${body}</section>`;
}

function flatTable(
  corner: string | undefined,
  entries: { name?: string; value: JsonObject; backing: Backing }[],
): Html[] {
  const keys = [...new Set(entries.flatMap(({ value }) => Object.keys(value)))];
  const rows = entries.map(({ name, value, backing }) => ({
    name,
    cells: keys.map((key) => scalarOf(Object.hasOwn(value, key) ? (value[key] ?? null) : null, backing)),
  }));
  return tableOf({ corner, columns: keys.map((key) => ({ label: headingOf(key) })), rows });
}

function isFlat(value: Json): value is JsonObject {
  const fits = (field: Json): boolean =>
    typeof field === 'string' ? field.length <= MOST_IN_CELL && !hasLayout(field) : !field || typeof field !== 'object';
  return isObject(value) && Object.values(value).every(fits);
}

const NONE = html`<span class="quiet">None</span>`;

function scalarOf(value: Json, backing: Backing): Html {
  if (value === null || value === '') return NONE;
  if (typeof value === 'boolean') return html`${value ? 'Yes' : 'No'}`;
  // A number of four digits may be a year.
  const text = typeof value === 'number' && Math.abs(value) >= 10_000 ? formatNumber(value) : String(value);
  return wordsOf(text, backing);
}

function textOf(text: string, backing: Backing): Html {
  return modelText(text, (words, before) => wordsOf(words, backing, before));
}

/** A figure is never tied to the claim of an item that the text is not about, however equal the amounts are. */
function wordsOf(text: string, { citations, claims, isOwn }: Backing, before = ''): Html {
  if (!/\d/.test(text)) return html`${text}`;
  const whole = before + text;
  const named = isOwn ? claims : claims.filter(({ item }) => item === null || whole.includes(item));
  return citations.matched(text, named, before);
}

function claimIn({ statement }: JsonObject, { claims }: Backing): Claim | undefined {
  const [claim, rival] = typeof statement === 'string' ? claims.filter((one) => one.statement === statement) : [];
  return rival && rival.item !== claim?.item ? undefined : claim;
}

function claimOf(fields: JsonObject, claim: Claim, backing: Backing): Html {
  const sentence = backing.citations.cited(claim.statement, [claim]);
  const more = Object.entries(fields)
    .filter(([key, field]) => !CLAIM_FIELDS.has(key) && field !== null)
    .map(([key, field]) => `${headingOf(key)}: ${typeof field === 'string' ? field : JSON.stringify(field)}`);
  const aside = [...(claim.asOf ? [`As of ${dayText(claim.asOf)}`] : []), ...more].join(' · ');
  return html`${sentence}${aside && html`<small>${aside}</small>`}`;
}

/** A record that names an item rests only on that item's claims. */
function about(record: JsonObject, backing: Backing): Backing {
  const values = new Set(Object.values(record));
  const claims = backing.claims.filter(({ item }) => item !== null && values.has(item));
  return claims.length > 0 ? { ...backing, claims, isOwn: true } : backing;
}
