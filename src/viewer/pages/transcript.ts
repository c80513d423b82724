import type { Ref } from '../../boundary/json.ts';
import type { Message } from '../../boundary/message.ts';
import type { Transcript } from '../../boundary/transcript.ts';
import { loadTranscript } from '../../journal/transcripts.ts';
import { loadMessages } from '../../prompts/messages.ts';
import { type Html, html } from '../../report/html/markup.ts';
import type { StoredRun } from '../../report/stored-run.ts';

const PREVIEW_CHARS = 120;

/** Renders every message as it was sent to the model. */
export async function renderTranscript({ blobs, record }: StoredRun, ref: Ref<Transcript>): Promise<Html[]> {
  const { head, entries } = await loadTranscript(blobs, ref);
  const turns = [
    ['System', head.system] as const,
    ...(await loadMessages(blobs, entries, record.id)).flatMap(splitIntoTurns),
  ];
  return turns.map(([speaker, text], i) => {
    const summary = html`<b class="speaker">${speaker}</b><span>${text.slice(0, PREVIEW_CHARS)}</span>`;
    return renderCollapsible(`turn-${i}`, summary, indentJson(text));
  });
}

function splitIntoTurns(message: Message): (readonly [speaker: string, text: string])[] {
  if (message.role === 'user') return [['User', message.text]];
  if (message.role === 'tool') return [[`${message.name} ${message.isError ? 'failed' : 'gave'}`, message.text]];
  return message.parts.map((part) => {
    if (part.type === 'call') return [`Calls ${part.name}`, part.input];
    return [part.type === 'reasoning' ? 'Reasoning' : 'Model', part.text];
  });
}

/** The id lets the browser keep the section open when the page around it is updated. */
export function renderCollapsible(id: string, summary: Html | string, text: string): Html {
  return html`<details id="${id}"><summary>${summary}</summary><pre>${text || '(empty)'}</pre></details>`;
}

/**
 * Indents JSON only if nothing but white space changes. Parsing would alter a very long number or drop a repeated key.
 */
export function indentJson(text: string): string {
  try {
    const indented = JSON.stringify(JSON.parse(text), null, 2);
    return indented.replace(/\s/g, '') === text.replace(/\s/g, '') ? indented : text;
  } catch {
    return text;
  }
}
