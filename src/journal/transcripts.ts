import type { ShownPassages } from '../boundary/claim.ts';
import type { Ref } from '../boundary/json.ts';
import type { CallPart, Part, PromptHead } from '../boundary/message.ts';
import type { Entry, Receipt, ToolOutput, Transcript } from '../boundary/transcript.ts';
import type { Blobs } from './blobs.ts';

export interface LoadedTranscript {
  headRef: Ref<PromptHead>;
  head: PromptHead;
  entries: Entry[];
  /** The provider's token count for the head and the first `counted.entries` entries. */
  counted?: { tokens: number; entries: number };
}

export async function loadTranscript(blobs: Blobs, ref: Ref<Transcript>): Promise<LoadedTranscript> {
  const links: Transcript[] = [];
  let link = await blobs.get(ref);
  for (; 'before' in link; link = await blobs.get(link.before)) links.push(link);
  links.push(link);

  const entries: Entry[] = [];
  let counted: LoadedTranscript['counted'];
  for (const { entries: more, tokens } of links.reverse()) {
    entries.push(...more);
    if (tokens !== undefined) counted = { tokens, entries: entries.length };
  }
  return { headRef: link.head, head: await blobs.get(link.head), entries, counted };
}

/** Loads the parts of the transcript's last entry. The list is empty if that entry is not a model's reply. */
export async function loadLastReply(blobs: Blobs, ref: Ref<Transcript>): Promise<Part[]> {
  const last = (await blobs.get(ref)).entries.at(-1);
  return last?.role === 'assistant' ? last.parts : [];
}

export function filterToolCalls(parts: Part[]): CallPart[] {
  return parts.filter((part) => part.type === 'call');
}

/** Collects every passage that these entries showed to an agent, grouped by source. */
export async function collectShownPassages(blobs: Blobs, entries: Entry[]): Promise<ShownPassages[]> {
  const bySource = new Map<ShownPassages['source'], Set<string>>();
  for (const entry of entries) {
    if (entry.role === 'assistant') continue;
    const holder: Pick<ToolOutput, 'shown'> = entry.role === 'tool' ? await blobs.get(entry.output) : entry;
    for (const { source, passages } of holder.shown ?? []) {
      bySource.set(source, new Set([...(bySource.get(source) ?? []), ...passages]));
    }
  }
  return [...bySource].map(([source, passages]) => ({ source, passages: [...passages] }));
}

/** Lists the tools that answered in these entries. A tool that returned an error is also listed as `NAME!`. */
export function listUsedTools(entries: Entry[]): string[] {
  const names = entries.flatMap((entry) => {
    if (entry.role === 'tool') return entry.isError ? [entry.name, `${entry.name}!`] : [entry.name];
    return entry.role === 'user' ? (entry.called ?? []) : [];
  });
  return [...new Set(names)];
}

export function findLastReceipt(entries: Entry[]): Receipt | undefined {
  return entries.flatMap((entry) => (entry.role === 'user' && entry.receipt) || []).at(-1);
}
