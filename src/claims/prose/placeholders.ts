import type { Claim, ProseFigure } from '../../boundary/claim.ts';
import { readStatementFigures } from '../amount.ts';
import { getAnswer } from '../answer.ts';
import { type Amount, formatAmount, toAmount } from '../format.ts';
import { findStrayConstant } from '../formulas/check-formula.ts';
import { derive } from '../formulas/derivation.ts';
import { listNames, parseFormula } from '../formulas/parse.ts';

/** A sentence whose placeholders code has filled in. */
export interface FilledText {
  text: string;
  figures: ProseFigure[];
}

type Filling = Pick<ProseFigure, 'claims' | 'derivation'> & { display: string; amount?: Amount };

const BRACES = /(?<!\{)\{+([^{}]*)\}+/g;
const CLAIM_ID = /\bc[0-9a-f]{10}\b/g;
const MAX_PLACEHOLDERS = 50;
/** An author may add the sign or the word that code writes anyway. */
const UNIT_BEFORE = /(?:\b[A-Z]{1,2})?\p{Sc} ?$/u;
const UNIT_AFTER = /^ ?(%|per ?cent\b|percentage points\b|[mb]illion\b|trillion\b)/;

export function listPlaceholderIds(text: string): string[] {
  return findPlaceholders(text).flatMap(([whole]) => whole.match(CLAIM_ID) ?? []);
}

/** Braces that hold no claim id are the author's own text. */
function findPlaceholders(text: string): RegExpExecArray[] {
  return [...text.matchAll(BRACES)].filter(([whole]) => whole.search(CLAIM_ID) >= 0);
}

/** Puts the formatted figure in place of each `{CLAIM_ID}`, and of each formula over claim ids. */
export function fillPlaceholders(written: string, claims: Claim[], given: string[]): FilledText | { fault: string } {
  const placeholders = findPlaceholders(written);
  if (placeholders.length > MAX_PLACEHOLDERS)
    return { fault: `It has more than ${MAX_PLACEHOLDERS} placeholders. Split it into several sentences.` };
  const figures: ProseFigure[] = [];
  let text = '';
  let from = 0;
  for (const { 0: whole, 1: inner = '', index } of placeholders) {
    const filling = resolve(inner.trim(), claims, given);
    if ('error' in filling) return { fault: `${whole} cannot be filled in. ${filling.error}.` };
    const { amount, display, ...evidence } = filling;
    text += written.slice(from, index);
    from = index + whole.length;
    if (amount?.currency) text = text.replace(UNIT_BEFORE, '');
    const [repeated = '', unit = ''] = UNIT_AFTER.exec(written.slice(from)) ?? [];
    if (amount && display.endsWith(unit.replace(/^per ?cent$/, '%'))) from += repeated.length;

    const shown = amount ? fitSign(amount, { before: text, after: written.slice(from) }) : display;
    if (shown === undefined)
      return { fault: `${whole} is ${display}, which the words around it contradict or change.` };
    figures.push({ start: text.length, end: text.length + shown.length, ...evidence });
    text += shown;
  }
  return { text: text + written.slice(from), figures };
}

function resolve(inner: string, claims: Claim[], given: string[]): Filling | { error: string } {
  const formula = inner.replace(/%$/, '').trimEnd();
  const expression = parseFormula(formula);
  if ('error' in expression) return expression;
  const operands = listNames(expression).map((name) => ({ name, claim: claims.find(({ id }) => id === name) }));
  const unknown = operands.find(({ claim }) => !claim);
  if (unknown) return { error: `"${unknown.name}" is not a claim that you may cite` };

  const inputs = operands.map(({ name, claim }) => ({ name, claim: name, answer: getAnswer(claim as Claim) }));
  const ids = inputs.map(({ name }) => name);
  const only = expression.kind === 'name' ? inputs[0]?.answer : undefined;
  if (only) return { claims: ids, display: only.display, amount: toAmount(only) };
  const stray = findStrayConstant(expression, given.join('\n'));
  if (stray !== undefined) return { error: `No claim vouches for ${stray}` };
  const result = derive({ formula, expression, operands: inputs, asPercent: formula !== inner });
  return 'error' in result ? result : { claims: ids, display: formatAmount(result.amount), ...result };
}

/**
 * Writes an amount so that it reads rightly among its words: "fell by 5%" has no minus. Returns undefined if the words
 * would make another figure of it, as "rose by" does of a fall, or a further "billion" of anything.
 */
function fitSign(amount: Amount, { before, after }: { before: string; after: string }): string | undefined {
  const size = formatAmount({ ...amount, value: Math.abs(amount.value) });
  const [alone] = readStatementFigures(size);
  const following = after.replace(/\{.*/s, '');
  const read = readStatementFigures(before + size + following).find(({ end }) => end > before.length);
  const isChanged =
    read &&
    (read.digits !== alone?.digits ||
      read.scale !== alone.scale ||
      read.percent !== alone.percent ||
      read.minus ||
      read.currency !== alone.currency);
  if (isChanged || /[\d.,]$/.test(before) || /^[.,]?\d/.test(after)) return undefined;
  if (amount.value >= 0 || read?.tone === 'fall' || read?.tone === 'loss') return size;
  return read?.tone === 'rise' && /\b(?:by|rose|grew|up|increased) $/.test(before) ? undefined : formatAmount(amount);
}
