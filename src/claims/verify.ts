import { isUtf8 } from 'node:buffer';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import type { Answer, Derivation, Source, SourceSpec } from '../boundary/claim.ts';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import type { JsonObject } from '../boundary/json.ts';
import { type Location, locateOffset } from '../boundary/passage.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import { cleanText } from '../sources/document.ts';
import { readSource } from '../sources/read.ts';
import { isPointed, readAssertion } from './assertion.ts';
import { type ClaimCheck, checkClaim } from './check-claim.ts';
import { listPlaces, type Place } from './context.ts';
import { findQuotation } from './pointers/quotation.ts';
import { describeClaim, listEvidence, type Opinion, type Opinions, type ReviewCase, settleDoubts } from './review.ts';
import type { Verdict } from './verdict.ts';
import { measureWordOverlap } from './wording.ts';

/** What `brieftree verify --json` prints for one line. */
export interface Verification {
  /** True only for the verdict `found`. */
  supported: boolean;
  reason: string;
  verdict: Verdict;
  /** The id of the rule that refused or doubted the claim. */
  rule: string | null;
  /** The value as code read or calculated it. */
  value: Answer['value'];
  location: Location | null;
  derivation: Derivation | null;
  /** Set when a model was asked to review the claim. It is false if the model gave no opinion. */
  reviewed?: boolean;
}

interface VerifyOptions {
  /** Reads a source. The default uses no cache. */
  read?: (spec: SourceSpec) => Promise<Source>;
  review?: (cases: ReviewCase[]) => Promise<Opinions>;
}

const Text = z.union([z.string(), z.number().transform(String)]).nullish();
const Pointer = { passage: z.string().nullish(), quote: Text, row: Text, column: Text };
const Line = z.object({
  statement: z.string(),
  source: z.string().trim().min(1),
  value: z.union([z.number(), z.string(), z.boolean()]).nullish(),
  unit: z.string().nullish(),
  asOf: Text,
  as_of: Text,
  ...Pointer,
  name: Text.catch(null),
  question: z.string().nullish().catch(null),
  formula: z.string().nullish(),
  inputs: z.array(z.object({ name: z.string(), ...Pointer })).nullish(),
});
type Line = z.infer<typeof Line>;

/** A line that code has checked, with what a reviewer would be shown of it. */
interface CheckedLine {
  check: ClaimCheck;
  describe?(): Omit<ReviewCase, 'id'>;
}

/** A claim that cites a whole source is reviewed against this much of it. */
const MAX_EVIDENCE_TOKENS = 6000;
const PASSAGE_ID = /^p[0-9a-f]{8}$/;

/** Checks each line of a JSONL file against its source, in order. No source is read if a line is malformed. */
export async function verifyClaims(
  file: string,
  { read = readCitedSource, review }: VerifyOptions = {},
): Promise<Verification[]> {
  const lines = await readLines(file);
  const sources = new Map<string, Promise<Source>>();
  const checked: CheckedLine[] = [];
  for (const line of lines) {
    const key = isUrl(line.source) ? line.source : resolveSourcePath(line.source, dirname(file));
    const reading = sources.get(key) ?? read(isUrl(key) ? { url: key } : { path: key });
    sources.set(key, reading);
    const unreadable = (error: unknown): CheckedLine => refuseLine('source', getErrorMessage(error));
    checked.push(await reading.then((source) => checkLine(line, source), unreadable));
  }
  const opinions = await review?.(
    checked.flatMap(({ describe }, i) => (describe ? { id: `${i}`, ...describe() } : [])),
  );
  return checked.map(({ check }, i) => toVerification(check, opinions?.[i]));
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

function checkLine(line: Line, source: Source): CheckedLine {
  const assertion = readAssertion(line as JsonObject);
  const passage = line.passage?.trim() ?? '';
  const cited = findCitedPlaces(passage, source);
  if (cited.length === 0 && passage && !isPointed(assertion)) {
    return PASSAGE_ID.test(passage)
      ? refuseLine('passage', `${line.source} has no passage ${passage}; \`brieftree search\` lists the ids.`)
      : refuseLine('quote', `The quotation is not in ${line.source}.`);
  }
  const context = { cited, sources: [source], question: line.question ? { ask: line.question } : undefined };
  const check = checkClaim(assertion, context);
  if (check.verdict === 'refused') return { check };
  const describe = (): Omit<ReviewCase, 'id'> => ({
    about: describeClaim(assertion, check, context),
    evidence: listEvidence(
      passage || isPointed(assertion) ? (check.inputs ?? [check.place]) : selectEvidence(line.statement, check.place),
    ),
  });
  return { check, describe };
}

/** A line cites a passage by its id or by its words. With neither, it cites the whole source. */
function findCitedPlaces(passage: string, source: Source): Place[] {
  const places = listPlaces(source);
  if (!passage) return places;
  return PASSAGE_ID.test(passage)
    ? places.filter((place) => place.passage.id === passage)
    : findQuotation(passage, places);
}

/** Selects the passages that have most in common with a statement, in the order of the source. */
function selectEvidence(statement: string, found: Place): Place[] {
  const places = listPlaces(found.source);
  let left = MAX_EVIDENCE_TOKENS;
  const best = places
    .map(({ passage }) => ({
      passage,
      fit: passage === found.passage ? 2 : measureWordOverlap(statement, passage.text),
    }))
    .sort((a, b) => b.fit - a.fit)
    .filter(({ passage }) => {
      left -= estimateTokens(passage.text);
      return left >= 0;
    });
  return places.filter(({ passage }) => best.some((one) => one.passage === passage));
}

function refuseLine(rule: string, reason: string): CheckedLine {
  return { check: { verdict: 'refused', faults: [{ rule, verdict: 'refused', reason }] } };
}

function toVerification(check: ClaimCheck, opinion: Opinion | null | undefined): Verification {
  if (check.verdict === 'refused') {
    const reason = check.faults.map((fault) => fault.reason).join(' ');
    const rule = check.faults[0]?.rule ?? null;
    return { supported: false, reason, verdict: 'refused', rule, value: null, location: null, derivation: null };
  }
  const { place, answer, found, derivation = null } = check;
  const doubt = settleDoubts(check.faults, opinion);
  const location = locateOffset(place.passage, found[0]?.start ?? 0);
  return {
    supported: !doubt,
    reason: doubt?.reason ?? `found in source, passage ${place.passage.id}`,
    verdict: doubt ? 'doubted' : 'found',
    rule: doubt?.rule ?? null,
    value: answer.value,
    location,
    derivation,
    ...(opinion !== undefined && { reviewed: opinion !== null }),
  };
}
