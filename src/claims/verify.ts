import { isUtf8 } from 'node:buffer';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import type { Assertion, Source, SourceSpec } from '../boundary/claim.ts';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import type { Passage } from '../boundary/passage.ts';
import { cleanText } from '../sources/document.ts';
import { readSource } from '../sources/read.ts';
import { type AssertionCheck, checkAssertion, findSupport } from './check-assertion.ts';
import { findQuotation } from './quotation.ts';

export interface Verification {
  supported: boolean;
  reason: string;
}

interface VerifyOptions {
  /** Reads a source. The default uses no cache. */
  read?: (spec: SourceSpec) => Promise<Source>;
}

const AsOf = z.union([z.string(), z.number().transform(String)]).nullish();
const Line = z.object({
  statement: z.string(),
  source: z.string().trim().min(1),
  passage: z.string().nullish(),
  value: z.union([z.number(), z.string()]).nullish(),
  unit: z.string().nullish(),
  asOf: AsOf,
  as_of: AsOf,
});
type Line = z.infer<typeof Line>;

const PASSAGE_ID = /^p[0-9a-f]{8}$/;

/** Checks each line of a JSONL file against its source, in order. No source is read if a line is malformed. */
export async function verifyClaims(
  file: string,
  { read = readCitedSource }: VerifyOptions = {},
): Promise<Verification[]> {
  const lines = await readLines(file);
  const sources = new Map<string, Promise<Source>>();
  const results: Verification[] = [];
  for (const line of lines) {
    const key = isUrl(line.source) ? line.source : resolveSourcePath(line.source, dirname(file));
    const reading = sources.get(key) ?? read(isUrl(key) ? { url: key } : { path: key });
    sources.set(key, reading);
    const unreadable = (error: unknown): Verification => ({ supported: false, reason: getErrorMessage(error) });
    results.push(await reading.then((source) => verifyLine(line, source), unreadable));
  }
  return results;
}

async function readLines(file: string): Promise<Line[]> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new BrieftreeError('bad-usage', `Cannot read ${file}: ${getErrorMessage(error)}. Check the path.`);
  });
  if (!isUtf8(bytes)) throw new BrieftreeError('bad-usage', `${file} is not in UTF-8. Save it with that encoding.`);
  const lines = new TextDecoder().decode(bytes).split(/\r\n?|\n/);
  const claims = lines.flatMap((text, i) => (text.trim() ? [parseLine(text, `${file}, line ${i + 1}`)] : []));
  if (claims.length === 0) throw malformedInputError(file, 'there are no claims');
  return claims;
}

function parseLine(text: string, where: string): Line {
  if (text.trimStart().startsWith('[')) throw malformedInputError(where, 'this is a JSON list');
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw malformedInputError(where, `not JSON (${cleanText(getErrorMessage(error))})`);
  }
  const parsed = Line.safeParse(json);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw malformedInputError(where, faults.join('; '));
}

function malformedInputError(where: string, fault: string): BrieftreeError {
  const advice = 'Write one object a line: {"statement": "…", "source": "…", "passage": "…"}.';
  return new BrieftreeError('bad-usage', `${where}: ${fault}. ${advice}`);
}

function isUrl(source: string): boolean {
  return /^https?:\/\//i.test(source);
}

function resolveSourcePath(path: string, claimsDir: string): string {
  const beside = resolve(claimsDir, path);
  return existsSync(beside) || !existsSync(path) ? beside : resolve(path);
}

function readCitedSource(spec: SourceSpec): Promise<Source> {
  // These URLs may reach private addresses, because the user wrote them and no model did.
  return readSource(spec, { baseDir: '.', reach: 'any' });
}

function verifyLine(line: Line, source: Source): Verification {
  const { statement, value, unit } = line;
  const assertion: Assertion = { statement, value, unit, asOf: line.asOf ?? line.as_of };
  const cited = line.passage?.trim();
  if (!cited) {
    const support = findSupport(assertion, { passages: source.passages, source });
    return support.supported ? reportFound(support.passage) : support;
  }
  const isId = PASSAGE_ID.test(cited);
  const places = isId
    ? source.passages.filter(({ id }) => id === cited).map((passage) => ({ passage }))
    : findQuotation(cited, source.passages);
  let refusal: AssertionCheck | undefined;
  for (const place of places) {
    const result = checkAssertion(assertion, { ...place, source });
    if (result.supported) return reportFound(place.passage);
    refusal ??= result;
  }
  const missing = isId
    ? `${line.source} has no passage ${cited}; \`brieftree search\` lists the ids.`
    : `The quotation is not in ${line.source}.`;
  return refusal?.supported === false ? refusal : { supported: false, reason: missing };
}

function reportFound({ id }: Passage): Verification {
  return { supported: true, reason: `found in source, passage ${id}` };
}
