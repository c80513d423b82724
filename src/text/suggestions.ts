import { foldName } from '../boundary/scope.ts';

const MAX_COMPARED = 40;
const MAX_LISTED = 24;
const MAX_QUOTED = 120;

/** Quotes a name for a message: on one line, with control characters escaped, and shortened if it is long. */
export function quote(name: string): string {
  return JSON.stringify(name.length > MAX_QUOTED ? `${name.slice(0, MAX_QUOTED)}…` : name);
}

/** Suggests the known names nearest to an unknown one, or else lists the names to choose from. */
export function suggest(name: string, known: readonly string[]): string {
  const near = findNearest(name, known);
  if (near.length > 0) return `Did you mean ${near.map(quote).join(' or ')}?`;
  if (known.length === 0) return 'Remove it.';
  const more = known.length > MAX_LISTED ? ` and ${known.length - MAX_LISTED} more` : '';
  return `Use one of ${known.slice(0, MAX_LISTED).map(quote).join(', ')}${more}.`;
}

function findNearest(name: string, known: readonly string[]): string[] {
  const typed = normalizeName(name);
  let best = Math.min(3, Math.max(1, Math.floor(typed.length / 3)));
  let found: string[] = [];
  for (const candidate of known) {
    const other = normalizeName(candidate);
    const isPrefix = Math.min(typed.length, other.length) >= 3 && (other.startsWith(typed) || typed.startsWith(other));
    if (!isPrefix && Math.abs(typed.length - other.length) > best) continue;
    const edits = isPrefix && typed !== other ? 1 : computeEditDistance(typed, other);
    if (edits < best) [best, found] = [edits, []];
    if (edits === best && found.length < 3) found.push(candidate);
  }
  return found;
}

function normalizeName(name: string): string {
  return foldName(name.slice(0, MAX_COMPARED))
    .normalize('NFD')
    .replace(/[\p{M}\s_-]/gu, '');
}

/** Counts the insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`. */
function computeEditDistance(a: string, b: string): number {
  let older: number[] = [];
  let last = Array.from({ length: b.length + 1 }, (_, j) => j);
  const at = (row: number[], j: number): number => row[j] ?? Infinity;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swap = j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(older, j - 2) + 1 : Infinity;
      row.push(Math.min(at(last, j) + 1, at(row, j - 1) + 1, at(last, j - 1) + Number(a[i - 1] !== b[j - 1]), swap));
    }
    [older, last] = [last, row];
  }
  return at(last, b.length);
}
