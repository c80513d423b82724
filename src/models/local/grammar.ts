import { asObject, type Json, type JsonObject } from '../../boundary/json.ts';
import {
  asArray,
  inferType,
  listAllowedValues,
  listAlternatives,
  mergeSchemas,
  readItemSchemas,
  resolveReference,
} from './schema.ts';

/** These bounds apply where a schema sets none, so that a small model cannot generate without end. */
const DEFAULT_MAX_LENGTH = 1000;
const DEFAULT_MAX_ITEMS = 24;
/** llama.cpp refuses a repetition of 2,000. */
const MAX_REPEATS = 1900;

const PRIMITIVES = String.raw`
comma ::= "," " "?
colon ::= ":" " "?
char ::= [^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" hex{4})
hex ::= [0-9a-fA-F]
positive ::= [1-9] [0-9]{0,14}
natural ::= "0" | positive
fraction ::= "." [0-9]{1,8}
date ::= [0-9]{4} "-" ("0" [1-9] | "1" [0-2]) "-" ("0" [1-9] | [12] [0-9] | "3" [01])
clock ::= ([01] [0-9] | "2" [0-3]) ":" [0-5] [0-9]
time ::= clock ":" [0-5] [0-9] fraction? ("Z" | [+-] clock)
label ::= [a-zA-Z0-9] [a-zA-Z0-9-]{0,40}
host ::= label ("." label){1,5}
prose ::= [^{<\x60\x00-\x20] [^\x00]*`;

const FORMATS = new Map<Json | undefined, string>([
  ['date', 'date'],
  ['time', 'time'],
  ['date-time', 'date "T" time'],
  ['uuid', 'hex{8} "-" hex{4} "-" hex{4} "-" hex{4} "-" hex{12}'],
  ['email', '[a-zA-Z0-9] [a-zA-Z0-9._+-]{0,63} "@" host'],
  ['uri', '"http" "s"? "://" host (":" [0-9]{1,5})? ("/" [a-zA-Z0-9._~/?#=&%+:@-]{0,300})?'],
]);

const ANY_TYPE = { type: ['string', 'number', 'boolean', 'null', 'array', 'object'] };

/** A GBNF expression, or undefined where the schema allows no value at all. */
type Expression = string | undefined;

/**
 * Builds a llama.cpp grammar for one line of JSON that fits any of the schemas or, with `orProse`, for plain text.
 * node-llama-cpp's own converter is not used, because it requires every property and allows any number of digits.
 */
export function buildGrammar(choices: GrammarChoice[], options: { orProse?: boolean } = {}): string {
  const rules: string[] = [];
  const starts = choices.map(({ schema, before = '', after = '' }) => {
    const value = new RuleWriter(schema, rules).value(schema);
    return value && `${literal(before)} ${value} ${literal(after)}`;
  });
  const root = either([...starts, options.orProse ? 'prose' : undefined]);
  if (!root) throw new Error('the schema allows no value');
  return [`root ::= ${root}`, ...rules.map((body, index) => `r${index} ::= ${body}`), PRIMITIVES, ''].join('\n');
}

/** A schema, and the fixed text around its value. */
export interface GrammarChoice {
  schema: JsonObject;
  before?: string;
  after?: string;
}

class RuleWriter {
  readonly #root: JsonObject;
  readonly #rules: string[];
  readonly #named = new Map<Json, string>();

  constructor(root: JsonObject, rules: string[]) {
    this.#root = root;
    this.#rules = rules;
  }

  /** A schema's rule is named before it is written, which is what lets a schema refer to itself. */
  value(schema: Json): Expression {
    if (schema === false) return undefined;
    const known = this.#named.get(schema);
    if (known) return known;
    const index = this.#rules.push('"null"') - 1;
    this.#named.set(schema, `r${index}`);
    const body = this.#body(asObject(schema));
    if (body) this.#rules[index] = body;
    else this.#named.delete(schema);
    return body && `r${index}`;
  }

  #rule(body: string): string {
    return `r${this.#rules.push(body) - 1}`;
  }

  #body(schema: JsonObject): Expression {
    if (schema.allOf || (schema.$ref && schema.properties)) return this.#body(mergeSchemas([schema], this.#root));
    if (typeof schema.$ref === 'string') return this.value(resolveReference(this.#root, schema.$ref));
    const values = listAllowedValues(schema);
    if (values) return either(values.map((value) => literal(JSON.stringify(value))));
    const alternatives = listAlternatives(schema, this.#root);
    if (alternatives) return either(alternatives.map((alternative) => this.value(alternative)));

    switch (inferType(schema)) {
      case 'null':
        return '"null"';
      case 'boolean':
        return '"true" | "false"';
      case 'integer':
        return writeInteger(schema);
      case 'number':
        return `${writeSign(schema)} natural fraction?`;
      case 'string':
        return writeString(schema);
      case 'array':
        return this.#array(schema);
      case 'object':
        return schema.properties ? this.#object(schema) : this.#record(schema);
      default:
        return this.value(ANY_TYPE);
    }
  }

  #array(schema: JsonObject): Expression {
    const { prefix, rest } = readItemSchemas(schema);
    const min = Number(schema.minItems ?? 0);
    const max = Number(schema.maxItems ?? Math.max(min, prefix.length, DEFAULT_MAX_ITEMS));
    const leading = prefix.slice(0, max).map((item) => this.value(item));
    if (leading.includes(undefined)) return undefined;
    const item = max > leading.length ? this.value(rest) : undefined;
    const counts = { min: min - leading.length, max: max - leading.length };
    if (!item) return counts.min > 0 ? undefined : `"[" ${leading.join(' comma ')} "]"`;
    if (leading.length === 0) return `"[" ${this.#list(item, counts)} "]"`;
    return `"[" ${leading.join(' comma ')} ${repeat(this.#rule(`comma ${item}`), counts)} "]"`;
  }

  #record(schema: JsonObject): Expression {
    const key = this.value({ type: 'string', maxLength: 100, ...asObject(schema.propertyNames) });
    const value = this.value(schema.additionalProperties ?? true);
    if (!key || !value) return '"{}"';
    const min = Number(schema.minProperties ?? 0);
    const max = Number(schema.maxProperties ?? Math.max(min, DEFAULT_MAX_ITEMS));
    return `"{" ${this.#list(`${key} colon ${value}`, { min, max })} "}"`;
  }

  #list(item: string, { min, max }: Counts): string {
    const items = `${item} ${repeat(this.#rule(`comma ${item}`), { min: min - 1, max: max - 1 })}`;
    return min > 0 ? items : `(${items})?`;
  }

  /**
   * Builds an object's rules from the last property backwards. `opening` matches the remaining properties with no comma
   * before them, and `following` matches them with one.
   */
  #object(schema: JsonObject): Expression {
    const required = new Set(asArray(schema.required));
    let opening = '"}"';
    let following = '"}"';
    for (const [name, property] of Object.entries(asObject(schema.properties)).reverse()) {
      const value = this.value(property);
      if (!value && required.has(name)) return undefined;
      if (!value) continue;
      const present = `${literal(JSON.stringify(name))} colon ${value} ${following}`;
      opening = this.#rule(required.has(name) ? present : `${present} | ${opening}`);
      following = this.#rule(required.has(name) ? `comma ${present}` : `comma ${present} | ${following}`);
    }
    return `"{" ${opening}`;
  }
}

interface Counts {
  min: number;
  max: number;
}

function repeat(rule: string, { min, max }: Counts): string {
  if (max <= 0) return '""';
  return `${rule}{${Math.min(Math.max(min, 0), MAX_REPEATS)},${Math.min(max, MAX_REPEATS)}}`;
}

function writeString(schema: JsonObject): string {
  const min = Number(schema.minLength ?? 0);
  const max = Number(schema.maxLength ?? min + DEFAULT_MAX_LENGTH);
  return `"\\"" ${FORMATS.get(schema.format) ?? repeat('char', { min, max })} "\\""`;
}

/** A short range, such as a rating, is spelled out. A longer one is left to the contract. */
function writeInteger(schema: JsonObject): Expression {
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity } = schema;
  const low = Math.max(Math.ceil(Number(minimum)), Math.floor(Number(exclusiveMinimum)) + 1);
  const high = Math.min(Math.floor(Number(maximum)), Math.ceil(Number(exclusiveMaximum)) - 1);
  if (high - low <= 100) return either(Array.from({ length: high - low + 1 }, (_, step) => `"${low + step}"`));
  return low > 0 ? 'positive' : `${writeSign(schema)} natural`;
}

function writeSign(schema: JsonObject): string {
  return Number(schema.minimum ?? schema.exclusiveMinimum ?? -1) >= 0 ? '' : '"-"?';
}

function either(expressions: Expression[]): Expression {
  return expressions.filter((expression) => expression !== undefined).join(' | ') || undefined;
}

/** GBNF escapes as JSON does, for text that is itself JSON and so holds no control character. */
function literal(json: string): string {
  return JSON.stringify(json);
}
