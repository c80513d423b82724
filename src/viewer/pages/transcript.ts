import type { AgentState } from '../../agent/context.ts';
import type { Ref } from '../../boundary/json.ts';
import type { Message } from '../../boundary/message.ts';
import { listKeptQuestions } from '../../boundary/question-group.ts';
import type { Transcript } from '../../boundary/transcript.ts';
import type { BoundaryRecord } from '../../journal/record.ts';
import { loadTranscript } from '../../journal/transcripts.ts';
import { loadMessages } from '../../prompts/messages.ts';
import { type Html, html } from '../../report/html/markup.ts';
import type { StoredRun } from '../../report/stored-run.ts';

const PREVIEW_CHARS = 120;

/** Renders a boundary's transcript or, if its questions were answered in groups, that of each group. */
export async function renderTranscripts(run: StoredRun, { transcript, state }: BoundaryRecord): Promise<Html[]> {
  const { groups = [] } = state ? await run.blobs.get(state as Ref<AgentState>) : {};
  const parts: Html[] = [];
  for (const [i, group] of groups.entries()) {
    const ids = listKeptQuestions(group, (await run.blobs.get(group.contract)).questions).map(({ id }) => id);
    const origin = group.reused ? `, reused from run ${group.reused.runId}` : '';
    parts.push(html`<h4>Questions ${ids.join(', ')}${origin}</h4>`);
    parts.push(...(await renderTranscript(run, group.transcript, `group-${i}-`)));
  }
  if (!transcript || groups.some((group) => group.transcript === transcript)) return parts;
  const heading = groups.length > 0 ? [html`<h4>The last group that was asked</h4>`] : [];
  return [...parts, ...heading, ...(await renderTranscript(run, transcript))];
}

/** Renders every message as it was sent to the model. */
async function renderTranscript({ blobs, record }: StoredRun, ref: Ref<Transcript>, idPrefix = ''): Promise<Html[]> {
  const { head, entries } = await loadTranscript(blobs, ref);
  const turns = [
    ['System', head.system] as const,
    ...(await loadMessages(blobs, entries, record.id)).flatMap(splitIntoTurns),
  ];
  return turns.map(([speaker, text], i) => {
    const summary = html`<b class="speaker">${speaker}</b><span>${text.slice(0, PREVIEW_CHARS)}</span>`;
    return renderCollapsible(`${idPrefix}turn-${i}`, summary, indentJson(text));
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
