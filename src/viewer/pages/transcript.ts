import type { Ref } from '../../boundary/json.ts';
import type { Message } from '../../boundary/message.ts';
import type { Transcript } from '../../boundary/transcript.ts';
import { loadTranscript } from '../../journal/transcripts.ts';
import { loadMessages } from '../../prompts/messages.ts';
import { type Html, html } from '../../report/html/markup.ts';
import type { StoredRun } from '../../report/stored-run.ts';

const PREVIEW_CHARS = 120;

/** Every message as the model was sent it. */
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

/** The id keeps it open while the page around it changes. */
export function renderCollapsible(id: string, summary: Html | string, text: string): Html {
  return html`<details id="${id}"><summary>${summary}</summary><pre>${text || '(empty)'}</pre></details>`;
}

/** Indents JSON where that changes nothing but white space. A long number or a repeated key would be changed. */
export function indentJson(text: string): string {
  try {
    const indented = JSON.stringify(JSON.parse(text), null, 2);
    return indented.replace(/\s/g, '') === text.replace(/\s/g, '') ? indented : text;
  } catch {
    return text;
  }
}
