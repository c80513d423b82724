/** Joins a line of text to the line above it. */
export type JoinLines = (above: string, below: string) => string;

const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}、。（）「」，]/u;
/** Words that usually keep their hyphen when they start a compound. */
const COMPOUND_START =
  /^(?:non|self|well|third|long|short|full|half|high|low|cross|year|one|two|three|four|five|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)$/;

/**
 * Creates the function that joins a document's lines. A hyphen at the end of a line may break a word or belong to it,
 * and the best evidence is how the document spells that word elsewhere.
 */
export function createLineJoiner(lines: string[]): JoinLines {
  let words: Set<string> | undefined;
  return (above, below) => {
    const end = above.slice(-40);
    if (UNSPACED_SCRIPT.test(end.slice(-1)) && UNSPACED_SCRIPT.test(below.charAt(0))) return above + below;
    if (!/\S[-‐]$/.test(end) || /^(?:and|or|to|und|oder)\b/.test(below)) return `${above} ${below}`;
    const head = /(\p{L}+).$/u.exec(end)?.[1]?.toLowerCase();
    const tail = /^\p{L}+/u.exec(below)?.[0];
    if (!head || !tail) return above + below;
    words ??= collectWords(lines);
    return breaksWord(head, tail, words) ? above.slice(0, -1) + below : above + below;
  };
}

function breaksWord(head: string, printedTail: string, words: Set<string>): boolean {
  const tail = printedTail.toLowerCase();
  if (words.has(`${head}-${tail}`)) return false;
  if (words.has(head + tail)) return true;
  return (
    tail === printedTail &&
    head.length > 1 &&
    !COMPOUND_START.test(head) &&
    !(head.length > 2 && words.has(head) && words.has(tail))
  );
}

/** Collects the whole words, and each pair that a hyphen joins. The halves of a broken word are left out. */
function collectWords(lines: string[]): Set<string> {
  const words = new Set<string>();
  const tokens = lines
    .join('\n')
    .toLowerCase()
    .replace(/[-‐]\n/g, '\0')
    .split(/[ \n]/);
  for (const token of new Set(tokens)) {
    if (token.includes('\0')) continue;
    const parts = token.split(/[-‐]/).map((part) => /\p{L}+/u.exec(part)?.[0] ?? '');
    for (const [index, part] of parts.entries()) words.add(part).add(`${parts[index - 1] ?? ''}-${part}`);
  }
  return words;
}
