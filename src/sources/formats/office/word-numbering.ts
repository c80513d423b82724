import { formatNumeral } from './numerals.ts';
import { findSetting } from './word-styles.ts';
import { findChild, findValue, listChildren, parseCount, readSwitch, type XmlElement } from './xml.ts';

interface List {
  levels: (XmlElement | undefined)[];
  /** The last number at each level. Lists with the same definition share these, so one continues another. */
  counters: (number | undefined)[];
  /** The number at which each level starts again when this list first uses it. */
  restarts: (string | undefined)[];
}

const LEVELS = [0, 1, 2, 3, 4, 5, 6, 7, 8];
const MAX_PATTERN = 100;

/** Works out automatic numbers, which Word does not store. It must see every paragraph once, in order. */
export class WordNumbering {
  readonly #lists = new Map<string | undefined, List>();

  constructor(numbering: XmlElement | undefined) {
    const definitions = listChildren(numbering, 'abstractNum').map((definition) => ({
      id: definition.attributes.abstractNumId,
      style: findValue(definition, 'styleLink'),
      linkedStyle: findValue(definition, 'numStyleLink'),
      levels: indexByLevel(listChildren(definition, 'lvl')),
      counters: [],
    }));
    const byId = new Map(definitions.map((definition) => [definition.id, definition]));
    const byStyle = new Map(definitions.map((definition) => [definition.style, definition]));
    for (const list of listChildren(numbering, 'num')) {
      const named = byId.get(findValue(list, 'abstractNumId'));
      const definition = named?.linkedStyle ? byStyle.get(named.linkedStyle) : named;
      if (!definition) continue;
      const overrides = indexByLevel(listChildren(list, 'lvlOverride'));
      this.#lists.set(list.attributes.numId ?? '', {
        levels: overrides.map((override, depth) => findChild(override, 'lvl') ?? definition.levels[depth]),
        counters: definition.counters,
        restarts: overrides.map((override) => findValue(override, 'startOverride')),
      });
    }
  }

  /** Counts a paragraph, given with its styles, and returns its number as printed: "12.3", "(b)", "•" or nothing. */
  countParagraph(holders: XmlElement[]): string {
    const list = this.#lists.get(findSetting(holders, 'pPr', 'numPr', 'numId'));
    if (!list) return '';
    const depth = findDepth(list, holders);
    const level = list.levels[depth];
    if (!level) return '';
    advance(list, depth);
    if (findValue(level, 'numFmt') === 'bullet') return '•';
    return (findValue(level, 'lvlText') ?? '').slice(0, MAX_PATTERN).replace(/%([1-9])/g, (_mark, digit: string) => {
      const format = findValue(list.levels[Number(digit) - 1], 'numFmt');
      // Legal numbering prints the first section of "Article IV" as 4.01.
      const isPlain = readSwitch(level, 'isLgl') && format !== 'decimalZero';
      return formatNumeral(list.counters[Number(digit) - 1] ?? 0, isPlain ? 'decimal' : format);
    });
  }
}

function indexByLevel(elements: XmlElement[]): (XmlElement | undefined)[] {
  return LEVELS.map((depth) => elements.find(({ attributes }) => attributes.ilvl === String(depth)));
}

/** The paragraph or its style may state the level, or else the level names the style. */
function findDepth({ levels }: List, holders: XmlElement[]): number {
  for (const holder of holders) {
    const stated = findValue(holder, 'pPr', 'numPr', 'ilvl');
    if (stated !== undefined) return parseCount(stated, 0);
    const { styleId } = holder.attributes;
    const linked = styleId ? levels.findIndex((level) => findValue(level, 'pStyle') === styleId) : -1;
    if (linked >= 0) return linked;
  }
  return 0;
}

function advance({ levels, counters, restarts }: List, depth: number): void {
  for (const [index, level] of levels.entries()) {
    if (index > depth) {
      if (depth < parseCount(findValue(level, 'lvlRestart'), index)) counters[index] = undefined;
      continue;
    }
    const last = restarts[index] === undefined ? counters[index] : undefined;
    const start = parseCount(restarts[index] ?? findValue(level, 'start'), 0);
    counters[index] = last === undefined ? start : last + (index === depth ? 1 : 0);
    restarts[index] = undefined;
  }
}
