import type { Part } from '../../boundary/message.ts';

/** The marks that open and close reasoning in a reply's text, where a server does not separate the two. */
const TAGS = [
  ['<think>', '</think>'],
  ['<thinking>', '</thinking>'],
  ['<thought>', '</thought>'],
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
] as const;

/** Some chat templates put the opening tag in the prompt. The closing tag then stands on a line of its own. */
const LONE_CLOSING_TAG = /^<\/think>[ \t\r]*$/m;

/** Moves reasoning at the start of a reply's text into a part of its own. A tag further on is the answer's own text. */
export function separateThinking(parts: Part[]): Part[] {
  const index = parts.findIndex((part) => part.type === 'text' && part.text.trim() !== '');
  const part = parts[index];
  const split = part?.type === 'text' ? splitThinking(part.text) : undefined;
  if (part?.type !== 'text' || !split) return parts;
  const reasoning: Part = { type: 'reasoning', text: split.reasoning.trim() };
  const rest = separateThinking([{ ...part, text: split.answer.trimStart() }, ...parts.slice(index + 1)]);
  return [...parts.slice(0, index), reasoning, ...rest];
}

function splitThinking(text: string): { reasoning: string; answer: string } | undefined {
  const trimmed = text.trimStart();
  const tags = TAGS.find(([opening]) => trimmed.startsWith(opening));
  if (tags) {
    const [reasoning = '', ...answer] = trimmed.slice(tags[0].length).split(tags[1]);
    return { reasoning, answer: answer.join(tags[1]) };
  }
  const closing = LONE_CLOSING_TAG.exec(text);
  const reasoning = text.slice(0, closing?.index);
  if (!closing || reasoning.includes('<think>') || reasoning.trimStart().startsWith('```')) return undefined;
  return { reasoning, answer: text.slice(closing.index + closing[0].length) };
}

/** Wraps a listener for streamed text, so that it does not receive reasoning that opens with a tag. */
export function skipThinking(onText: (delta: string) => void): (delta: string) => void {
  let held: string | undefined = '';
  let closing: string | undefined;
  return (delta) => {
    if (held === undefined) return onText(delta);
    held += delta;
    closing ??= TAGS.find(([opening]) => held?.trimStart().startsWith(opening))?.[1];
    if (closing) {
      const end = held.indexOf(closing);
      held = end === -1 ? held.slice(-closing.length) : held.slice(end + closing.length).trimStart();
      if (end === -1) return;
      closing = undefined;
    }
    const start = held.trimStart();
    if (TAGS.some(([opening]) => opening.startsWith(start))) return;
    onText(start);
    held = undefined;
  };
}
