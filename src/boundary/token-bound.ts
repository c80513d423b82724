// Providers do not publish their tokenizers, so the budget prices unseen text by what makes any of them split it: a new
// word, an unusual pair of letters, a digit, a sign, or a script that is rare in training data.

/** For each letter, the letters that often follow it. Tokenizers have learnt to join these pairs. */
const COMMON_PAIRS =
  'a:bcdgiklmnprstuvy b:aeiloruy c:acehiklortu d:adeiosu e:acdefglmnpqrstvwxy f:aefilortu g:aehioru h:aeiot ' +
  'i:acdefglmnoprstv j:eou k:eis l:adeilostuy m:abeimopu n:acdegiostuy o:bcdflmnoprstuvw p:aeiloprtu q:u ' +
  'r:acdeikmnorstuvy s:acehiopstu t:aehiorstuy u:acdelmnprst v:aeio w:aehio x:pt y:es';
const JOINED_LETTER = 0.25;
/** Past this many letters, a word is probably a code or a compound, which splits more often. */
const USUAL_WORD = 7;
const LATE_LETTER = 0.6;
const REPEATED_SPACE = 0.35;
const SPACE = 32;

/** The tokens for one character of each script, which is enough for its letters in random order. */
const SCRIPTS: [first: number, last: number, tokens: number][] = [
  [0x0430, 0x044f, 1], // Lower-case Russian
  [0x03b1, 0x03c9, 1.25], // Lower-case Greek
  [0x05d0, 0x05ea, 1.6], // Hebrew
  [0x0627, 0x064a, 1.3], // Arabic
  [0x0905, 0x094d, 2], // Devanagari
  [0x0e01, 0x0e3a, 1.7], // Thai
  [0x3041, 0x30f6, 1.7], // Kana
];

const JOINS = new Set(
  COMMON_PAIRS.split(' ').flatMap((entry) => [...entry.slice(2)].map((second) => entry[0] + second)),
);

/** The tokens of an ASCII character, by its place in the word, the character before it and itself. */
let asciiTokens: Float32Array | undefined;
const LETTERS = Uint8Array.from({ length: 128 }, (_, code) => Number(isLetter(code)));

/**
 * Estimates a text's tokens on the safe side. It gives English prose two to three times its real count, and digits,
 * codes and rare scripts up to a token for each byte, which no tokenizer exceeds.
 */
export function boundTokens(text: string): number {
  asciiTokens ??= new Float32Array(2 << 14).map((_, key) => boundAscii(key >> 14 > 0, (key >> 7) & 127, key & 127));
  const table = asciiTokens;
  let tokens = 0;
  let previous = 0;
  let letters = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code > 127) {
      tokens += boundCharacter(code);
      previous = letters = 0;
    } else {
      tokens += table[(Number(letters >= USUAL_WORD) << 14) | (previous << 7) | code] as number;
      letters = (letters + 1) * (LETTERS[code] as number);
      previous = code;
    }
  }
  return Math.ceil(tokens);
}

function boundAscii(isLate: boolean, previous: number, code: number): number {
  // A space and the letter after it make one token.
  if (previous === SPACE) return code === SPACE ? REPEATED_SPACE : isLetter(code) ? JOINED_LETTER / 2 : 1;
  const isJoined = isLetter(previous) && isLetter(code) && JOINS.has(String.fromCharCode(previous | 32, code));
  return isJoined ? (isLate ? LATE_LETTER : JOINED_LETTER) : 1;
}

function isLetter(code: number): boolean {
  return (code >= 97 && code <= 122) || (code >= 65 && code <= 90);
}

/** A character of no listed script counts as its bytes in UTF-8. Each half of a surrogate pair stands for two. */
function boundCharacter(code: number): number {
  for (const [first, last, tokens] of SCRIPTS) if (code >= first && code <= last) return tokens;
  return code < 0x800 || (code >= 0xd800 && code <= 0xdfff) ? 2 : 3;
}
