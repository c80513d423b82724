import type { Run } from './runs.ts';
import { findSetting, hasFontSwitch, type WordStyles } from './word-styles.ts';
import { findChild, findValue, getText, listChildren, parseCount, readSwitch, type XmlElement } from './xml.ts';

export interface WordRun extends Run {
  isBold?: boolean;
}

interface RunContext {
  styles: WordStyles;
  /** The paragraph's style, and those that it inherits from. */
  paragraphStyles: XmlElement[];
  /** For each field that is open, whether its result has begun. A field can run over several paragraphs. */
  fields: boolean[];
  /** Takes a note or a drawing, whose content follows the paragraph. Returns the mark that stands in the line. */
  readAside(element: XmlElement): string;
}

/** Settings, text that a tracked change removes, and the pronunciation above Japanese words. */
const SKIPPED = new Set(['pPr', 'rPr', 'sdtPr', 'del', 'moveFrom', 'rt']);
const ASIDES = new Set(['footnoteReference', 'endnoteReference', 'drawing', 'pict', 'object']);
const CHARACTERS = new Map(Object.entries({ tab: ' ', ptab: ' ', br: ' ', cr: ' ', noBreakHyphen: '-' }));
/** What stands before the parts of an equation, without which a half would read as 12. */
const MATH_SIGNS = new Map(Object.entries({ den: '/', sup: '^', sub: '_' }));
/** The characters of the Symbol and Wingdings fonts that change what a figure or a form says. */
const SYMBOLS: Record<string, Record<string, string> | undefined> = {
  Symbol: { '2D': '−', A3: '≤', B3: '≥', B1: '±', B4: '×', B0: '°', BB: '≈', '6D': 'µ' },
  Wingdings: { FC: '✓', FB: '✗', FE: '☒', FD: '☒', '78': '☒', A8: '☐', '6F': '☐' },
};

/** Lists the text of a paragraph as it prints once every tracked change is accepted. */
export function listWordRuns(parent: XmlElement, context: RunContext): WordRun[] {
  return listChildren(parent).flatMap((child) => {
    if (SKIPPED.has(child.name)) return [];
    if (child.name === 'r') return readRun(child, context);
    const runs = listWordRuns(child, context);
    const sign = runs.length > 0 && MATH_SIGNS.get(child.name);
    return sign ? [{ text: sign }, ...runs] : runs;
  });
}

function readRun(run: XmlElement, context: RunContext): WordRun[] {
  const holders = [run, ...context.styles.listChain(findValue(run, 'rPr', 'rStyle')), ...context.paragraphStyles];
  const isHidden = hasFontSwitch(holders, 'vanish');
  const style = {
    isBold: hasFontSwitch(holders, 'b'),
    isStruck: hasFontSwitch(holders, 'strike') || hasFontSwitch(holders, 'dstrike'),
    isRaised: findSetting(holders, 'rPr', 'vertAlign') === 'superscript',
  };
  return listChildren(run).flatMap((child): WordRun[] => {
    const formValue = child.name === 'fldChar' ? trackField(child, context.fields) : '';
    if (formValue && !isHidden) return [{ text: formValue }];
    if (isHidden || context.fields.at(-1) === false) return [];
    if (ASIDES.has(child.name)) return [{ text: context.readAside(child), isBold: true }];
    return child.name === 'ruby' ? listWordRuns(child, context) : [{ text: readCharacters(child), ...style }];
  });
}

function readCharacters(element: XmlElement): string {
  if (element.name === 't') return getText(element);
  if (element.name !== 'sym') return CHARACTERS.get(element.name) ?? '';
  const { font = '', char = '' } = element.attributes;
  return SYMBOLS[font]?.[char.slice(-2).toUpperCase()] ?? ' ';
}

/** Follows the start, the result and the end of a field. Returns the value of a form's check box or list. */
function trackField(mark: XmlElement, fields: boolean[]): string {
  const { fldCharType } = mark.attributes;
  if (fldCharType === 'begin') fields.push(false);
  else if (fields.pop() !== undefined && fldCharType === 'separate') fields.push(fields.at(-1) ?? true);

  const box = findChild(mark, 'ffData', 'checkBox');
  if (box) return (readSwitch(box, 'checked') ?? readSwitch(box, 'default')) ? '☒' : '☐';
  const list = findChild(mark, 'ffData', 'ddList');
  return listChildren(list, 'listEntry')[parseCount(findValue(list, 'result'), 0)]?.attributes.val ?? '';
}
