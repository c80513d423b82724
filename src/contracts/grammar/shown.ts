import { isObject, parseLoosely } from '../../boundary/json.ts';
import type { Message } from '../../boundary/message.ts';

// A grammar is built from the messages as they are sent, so it never offers what the model was not shown.

/** These patterns are safe to match, because the text inside a section cannot contain the section tags. */
const CLAIM_LINE =
  /^\[(c[0-9a-f]{10})\] (?:(.*?), ([^\s,:]+)|(.*?)): (.+?)(?: Answer: .+?)?(?: \(as of [\d-]+\))?$(?!\n\[cut: )/gm;
const TABLE_ROW = /^(.*?) \| (.*?) \| (.+) \| [\d-]* \| (c[0-9a-f]{10})$/gm;
const RESULT = /^<result .*>\n([\s\S]*?)\n<\/result>$/gm;
const REFUSED_CLAIM = /^- claims\[(\d+)\]/gm;

export interface ShownClaim {
  id: string;
  item: string;
  question: string;
  statement: string;
}

function matchInputMessages(messages: Message[], pattern: RegExp): RegExpExecArray[] {
  return messages.flatMap((message) => (message.role === 'assistant' ? [] : [...message.text.matchAll(pattern)]));
}

function dedupeById<T extends { id: string }>(items: T[]): T[] {
  return [...new Map(items.map((entry) => [entry.id, entry])).values()];
}

/** Returns the claims whose statements were shown in full or, if there are none, the rows of the root's table. */
export function parseShownClaims(messages: Message[]): ShownClaim[] {
  const stated = matchInputMessages(messages, CLAIM_LINE).map(
    ([, id = '', item, question = '', only = '', statement = '']) => {
      return { id, item: item ?? only, question, statement };
    },
  );
  if (stated.length > 0) return dedupeById(stated);
  return matchInputMessages(messages, TABLE_ROW).map(([, item = '', question = '', value = '', id = '']) => {
    return { id, item, question, statement: question ? `${item}, ${question}: ${value}` : value };
  });
}

/** Whether any child's result holds more than failures and unresolved entries. */
export function isAnythingAnswered(messages: Message[]): boolean {
  const lines = matchInputMessages(messages, RESULT).flatMap(([, text = '']) => text.split('\n'));
  return lines.some((line) => line !== '' && !/^(?:Unresolved|Failed): /.test(line));
}

export interface EarlierClaim {
  question: string;
  statement: string;
  refused: boolean;
}

/** Returns the claims of each earlier return in which at least one claim was refused. */
export function parseEarlierClaims(messages: Message[]): EarlierClaim[] {
  return messages.flatMap((message, i) => {
    if (message.role !== 'assistant') return [];
    const refused = matchInputMessages(messages.slice(i + 1, i + 2), REFUSED_CLAIM).map(([, index]) => Number(index));
    const written = message.parts.map((part) => (part.type === 'call' ? part.input : part.text)).join('');
    const parsed = parseLoosely(written);
    const claims = 'value' in parsed && isObject(parsed.value) ? parsed.value.claims : undefined;
    if (refused.length === 0 || !Array.isArray(claims)) return [];
    return claims.filter(isObject).map(({ question, statement }, index) => {
      return { question: String(question), statement: String(statement), refused: refused.includes(index) };
    });
  });
}
