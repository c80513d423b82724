import { findChild, findValue, listChildren, parseCount, readSwitch, type XmlElement } from './xml.ts';

const MAX_INHERITANCE = 20;
const BODY_OUTLINE_LEVEL = 9;

/** The styles of a Word file, each of which inherits from the one that it is based on. */
export class WordStyles {
  readonly #byId: Map<string | undefined, XmlElement>;

  constructor(styles: XmlElement | undefined) {
    this.#byId = new Map(listChildren(styles, 'style').map((style) => [style.attributes.styleId ?? '', style]));
  }

  /** Lists a style and those that it inherits from, nearest first. */
  listChain(id: string | undefined): XmlElement[] {
    const chain: XmlElement[] = [];
    for (let style = this.#byId.get(id); style && chain.length < MAX_INHERITANCE; ) {
      chain.push(style);
      style = this.#byId.get(findValue(style, 'basedOn'));
    }
    return chain;
  }
}

/** Finds a setting in the first of `holders` that has it. They are a paragraph or a run, and then its styles. */
export function findSetting(holders: XmlElement[], ...path: string[]): string | undefined {
  return holders.map((holder) => findValue(holder, ...path)).find((value) => value !== undefined);
}

/** Whether a switch of the font, such as `b` for bold, is on. */
export function hasFontSwitch(holders: XmlElement[], name: string): boolean {
  return holders.map((holder) => readSwitch(findChild(holder, 'rPr'), name)).find((on) => on !== undefined) ?? false;
}

/** A style's id is translated, but the name of a built-in style is stored in English in every language. */
export function findHeadingLevel(holders: XmlElement[]): number | undefined {
  for (const holder of holders) {
    const outline = findValue(holder, 'pPr', 'outlineLvl');
    const level = parseCount(outline, BODY_OUTLINE_LEVEL);
    if (outline !== undefined) return level < BODY_OUTLINE_LEVEL ? level + 1 : undefined;
    const named = /^(?:heading ([1-9])|title)$/i.exec(findValue(holder, 'name') ?? '');
    if (named) return Number(named[1] ?? 1);
  }
  return undefined;
}
