import { Parser } from 'htmlparser2';
import { checkPartCount, unreadableError } from '../../document.ts';

/** An element. Its name and those of its attributes have no prefix, since each program chooses its own prefixes. */
export interface XmlElement {
  name: string;
  attributes: Record<string, string | undefined>;
  children: (XmlElement | string)[];
}

/** Receives each element as it closes. Returning true leaves it out of the tree, so a large sheet is never held whole. */
export type Consumer = (element: XmlElement, ancestors: XmlElement[]) => boolean;

const MAX_DEPTH = 200;

/** Returns the root element, or undefined if the text is not a complete document. Only XML's own entities expand. */
export function parseXml(xml: string, consume?: Consumer): XmlElement | undefined {
  const top: XmlElement = { name: '', attributes: {}, children: [] };
  const open = [top];
  const countsAtOpening: number[] = [];
  let count = 0;
  const handlers = {
    onopentag(name: string, attributes: Record<string, string>): void {
      countsAtOpening.push(count);
      checkPartCount(++count, 'elements');
      if (open.push({ name: removePrefix(name), attributes: removePrefixes(attributes), children: [] }) > MAX_DEPTH) {
        throw unreadableError(`its elements are nested more than ${MAX_DEPTH} deep. Save it as PDF.`);
      }
    },
    ontext(text: string): void {
      const { children } = open.at(-1) ?? top;
      if (typeof children.at(-1) === 'string') children[children.length - 1] += text;
      else children.push(text);
    },
    onclosetag(): void {
      const element = open.pop() ?? top;
      const countBefore = countsAtOpening.pop() ?? 0;
      if (consume?.(element, open)) count = countBefore;
      else for (const kept of chooseAlternative(element)) open.at(-1)?.children.push(kept);
    },
  };
  // The parser is not ended, because that would close the elements that a cut file leaves open.
  new Parser(handlers, { xmlMode: true }).write(xml);
  return open.length === 1 ? listChildren(top)[0] : undefined;
}

/** Office stores a text box twice, in a new form and an old one. Only the first is kept. */
function chooseAlternative(element: XmlElement): XmlElement[] {
  return element.name === 'AlternateContent' ? listChildren(listChildren(element)[0]) : [element];
}

function removePrefix(name: string): string {
  return name.slice(name.indexOf(':') + 1);
}

/** Where an element has both `id` and `r:id`, the one with the prefix wins. */
function removePrefixes(attributes: Record<string, string>): XmlElement['attributes'] {
  const local: XmlElement['attributes'] = {};
  for (const name in attributes) {
    if (name.includes(':')) local[removePrefix(name)] = attributes[name];
    else local[name] ??= attributes[name];
  }
  return local;
}

export function listChildren(parent: XmlElement | undefined, name?: string): XmlElement[] {
  return (parent?.children ?? []).filter(
    (child): child is XmlElement => typeof child !== 'string' && (name === undefined || child.name === name),
  );
}

/** Follows a path of names down from an element. */
export function findChild(parent: XmlElement | undefined, ...path: string[]): XmlElement | undefined {
  let element = parent;
  for (const name of path) {
    element = element?.children.find((child): child is XmlElement => typeof child !== 'string' && child.name === name);
  }
  return element;
}

/** The `val` attribute at the end of a path, which is where Office keeps most settings. */
export function findValue(parent: XmlElement | undefined, ...path: string[]): string | undefined {
  return findChild(parent, ...path)?.attributes.val;
}

/** Lists the outermost elements of a name, at any depth. */
export function listDescendants(parent: XmlElement | undefined, name: string): XmlElement[] {
  return listChildren(parent).flatMap((child) => (child.name === name ? child : listDescendants(child, name)));
}

export function getText(element: XmlElement | undefined): string {
  return (element?.children ?? []).map((child) => (typeof child === 'string' ? child : getText(child))).join('');
}

export function isTrue(value: string | undefined): boolean {
  return value === '1' || value === 'true' || value === 'on';
}

/** Reads a switch such as `<w:b/>`, which is on unless its value says otherwise. It is undefined if it is absent. */
export function readSwitch(parent: XmlElement | undefined, name: string): boolean | undefined {
  const element = findChild(parent, name);
  return element && isTrue(element.attributes.val ?? 'true');
}

/** Parses a whole number that is not negative, or gives `fallback`. */
export function parseCount(value: string | undefined, fallback: number): number {
  return value !== undefined && /^\d{1,9}$/.test(value) ? Number(value) : fallback;
}
