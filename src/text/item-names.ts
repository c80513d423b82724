import { type Span, toSpan } from './spans.ts';

/** The other names of some items, such as a ticker or a brand. */
export type Aliases = [item: string, aliases: string[]][];

export interface ItemMention extends Span {
  item: string;
}

interface Name {
  item: string;
  spelling: string;
  /** A short alias in capitals, such as the ticker NOW, is an ordinary word in any other case. */
  needsCapitals: boolean;
}

/** In a script without spaces, each character counts as a word. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
const WORD = new RegExp(String.raw`[${UNSPACED}]|[\p{L}\p{N}](?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}+#])*`, 'gu');
const WORD_BREAK = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})/gu;
const LEGAL_FORM =
  /,? (?:Inc|Incorporated|Corp|Corporation|Co|Ltd|Limited|LLC|LLP|PLC|plc|GmbH|AG|SE|S\.?A|N\.?V|B\.?V|AB|Oyj?)\.?$/;
const MAX_FILE_NAME_WORDS = 12;

/** Finds the items of a job in text and in file names, by their own names and their aliases. */
export class ItemNames {
  readonly #inText = new Map<string, Name>();
  /** The first words of each key of `#inText`, so that a search can stop at a word that continues no name. */
  readonly #beginnings = new Set<string>();
  readonly #inFileNames = new Map<string, Name>();
  readonly #spellings = new Map<string, string[]>();

  constructor(items: string[], aliases: Aliases = []) {
    for (const item of items) this.#add({ item, spelling: item, needsCapitals: false });
    for (const [item, spellings] of aliases) {
      for (const spelling of spellings) this.#add({ item, spelling, needsCapitals: /^[A-Z.]{1,5}$/.test(spelling) });
    }
    for (const name of listShortNames(items)) this.#add(name);
  }

  /** Lists what an item is called, starting with its own name. */
  listSpellings(item: string): string[] {
    return this.#spellings.get(item) ?? [item];
  }

  /** Finds the items that a text names, in order. The longest name wins, so "Papua New Guinea" does not name Guinea. */
  findInText(text: string): ItemMention[] {
    const words = [...text.matchAll(WORD)];
    const mentions: ItemMention[] = [];
    for (const [start, first] of words.entries()) {
      if (first.index < (mentions.at(-1)?.end ?? 0)) continue;
      let longest: ItemMention | undefined;
      for (let at = start, key = ''; at < words.length; at++) {
        const word = words[at] as RegExpExecArray;
        key += ` ${foldWord(word[0])}`;
        if (!this.#beginnings.has(key)) break;
        const name = this.#inText.get(key);
        if (name && isWrittenAsName(first[0], name))
          longest = { item: name.item, start: first.index, end: toSpan(word).end };
      }
      if (longest) mentions.push(longest);
    }
    return mentions;
  }

  /** Finds the items in the name of one file or folder, however it joins their words: north-korea or NorthKorea2024. */
  findInFileName(fileName: string): string[] {
    const words = splitFileName(fileName);
    const items = new Set<string>();
    for (let start = 0; start < words.length; start++) {
      for (let end = Math.min(words.length, start + MAX_FILE_NAME_WORDS); end > start; end--) {
        const part = words.slice(start, end);
        const name = this.#inFileNames.get(joinFileNameWords(part));
        if (!name || (part.length < words.length && !standsOut(part.join(''), name))) continue;
        items.add(name.item);
        start = end - 1;
        break;
      }
    }
    return [...items];
  }

  /** A spelling that is taken already stays with its first item. */
  #add(name: Name): void {
    const { item, spelling } = name;
    const words = spelling.match(WORD) ?? [];
    const keys = words.map(
      (_, last) =>
        ` ${words
          .slice(0, last + 1)
          .map(foldWord)
          .join(' ')}`,
    );
    const key = keys.at(-1);
    if (key === undefined || this.#inText.has(key)) return;
    this.#spellings.set(item, [...(this.#spellings.get(item) ?? []), spelling]);
    const fileKey = joinFileNameWords(splitFileName(spelling));
    if (!this.#inFileNames.has(fileKey)) this.#inFileNames.set(fileKey, name);
    // A name of one letter or only digits looks like ordinary text.
    if (spelling.length < 2 || !/\p{L}/u.test(spelling)) return;
    this.#inText.set(key, name);
    for (const beginning of keys) this.#beginnings.add(beginning);
  }
}

/** "Acme, Inc." and "Acme (Europe)" are also called "Acme", unless that could mean two items. */
function listShortNames(items: string[]): Name[] {
  const names = new Map<string, Name | undefined>();
  for (const item of items) {
    const spelling = item.replace(/ \([^()]*\)$/, '').replace(LEGAL_FORM, '');
    const key = spelling.toLowerCase();
    if (spelling !== item) names.set(key, names.has(key) ? undefined : { item, spelling, needsCapitals: false });
  }
  return [...names.values()].filter((name) => name !== undefined);
}

/** "Target" is a company, and "target" is not. */
function isWrittenAsName(firstWord: string, { spelling, needsCapitals }: Name): boolean {
  return spelling.startsWith(firstWord) || (!needsCapitals && /^\P{Ll}/u.test(firstWord));
}

/** Among other words, a very short name counts only as it is spelled: about-us.md is not about the US. */
function standsOut(written: string, { spelling }: Name): boolean {
  return written.length > 2 || (written.length === 2 && written === spelling && /\p{L}/u.test(written));
}

function splitFileName(name: string): string[] {
  return name.replace(WORD_BREAK, ' ').match(WORD) ?? [];
}

/** Only numbers stay apart, so that firm1-2.txt does not name Firm12. */
function joinFileNameWords(words: string[]): string {
  return words
    .map(foldWord)
    .join(' ')
    .replace(/(?<!\d) | (?!\d)/g, '');
}

/** Ignores letter case, and the accents that file names and English texts often leave out. */
function foldWord(word: string): string {
  const lower = word.toLowerCase();
  return /^[ -~]*$/.test(lower) ? lower : lower.normalize('NFKD').replace(/[\u0300-\u036f]/g, '');
}
