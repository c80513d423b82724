import type { Ref } from '../boundary/json.ts';
import type { Part } from '../boundary/message.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import type { Entry, Transcript } from '../boundary/transcript.ts';
import type { Journal } from '../journal/journal.ts';
import { collectShownPassages, listUsedTools, loadTranscript } from '../journal/transcripts.ts';
import { COMPACTED } from './notices.ts';
import { cutText, findFairShare, fitSections } from './sections.ts';

/** The share of the available tokens that each part may take. The rest stays free for later turns. */
const SHARES = { sections: 0.35, lastTurn: 0.3, digest: 0.15 };
const MIN_LINE_TOKENS = 40;

/**
 * Builds the entries of a shorter transcript. Code does this, so it costs no model call and cannot reword anything. The
 * brief, the constraints and the messages sent during the task stay word for word, the last turn stays as far as it
 * fits, and earlier turns become a digest.
 */
export async function compact(
  journal: Journal,
  entries: Entry[],
  { from, room, canReadOn }: { from: Ref<Transcript>; room: number; canReadOn: boolean },
): Promise<Entry[]> {
  const briefAt = entries.findLastIndex((entry) => entry.role === 'user' && entry.brief);
  const replyAt = entries.findLastIndex(({ role }) => role === 'assistant');
  const lastTurn = replyAt > briefAt ? entries.slice(replyAt) : [];
  const before = entries.slice(0, entries.length - lastTurn.length);
  const stays = (entry: Entry, i: number): boolean =>
    i === briefAt ||
    (entry.role === 'user' && (entry.binding === true || (i > briefAt && entry.receipt !== undefined)));
  const left = before.filter((entry, i) => !stays(entry, i));

  const forSections = room * (lastTurn.length + left.length > 0 ? SHARES.sections : 0.8);
  const kept = before
    .filter(stays)
    .map((entry) =>
      entry.role === 'user' && entry.sections
        ? { ...entry, sections: fitSections(entry.sections, forSections) }
        : entry,
    );
  const lines = await describeEntries(journal, left);
  const digest: Entry = {
    role: 'user',
    text: `${COMPACTED}\n${writeDigest(lines, room * SHARES.digest, canReadOn ? from : undefined)}`,
    shown: await collectShownPassages(journal, left),
    called: listUsedTools(left),
  };
  // The digest comes last because providers demand a turn's signatures, now void, unless a user message follows it.
  const shortened = await shortenTurn(journal, lastTurn, { tokens: room * SHARES.lastTurn, canReadOn });
  return [...kept, ...shortened, ...(lastTurn.length + left.length > 0 ? [digest] : [])];
}

/**
 * Describes in full the turns that a digest shortened. They are read from the old transcript, so nothing is stored
 * twice.
 */
export async function describeTranscript(journal: Journal, transcript: Ref<Transcript>): Promise<string> {
  return (await describeEntries(journal, (await loadTranscript(journal, transcript)).entries)).join('\n');
}

/**
 * Removes a reply's reasoning and provider metadata, which are valid only for the transcript and model that made them.
 */
export function stripSignatures(parts: Part[]): Part[] {
  return parts.flatMap(({ provider: _, ...part }) => (part.type === 'reasoning' ? [] : [part]));
}

interface Fit {
  tokens: number;
  canReadOn: boolean;
}

async function shortenTurn(journal: Journal, turn: Entry[], { tokens, canReadOn }: Fit): Promise<Entry[]> {
  const lines = await describeEntries(journal, turn);
  const share = findFairShare(lines.map(estimateTokens), tokens - lines.length * MIN_LINE_TOKENS);
  const cutPart = (part: Part): Part => {
    if (part.type !== 'call') return { ...part, text: cutText(part.text, share) };
    const input = cutText(part.input, share);
    return input === part.input ? part : { ...part, input: JSON.stringify({ cut: input }) };
  };
  return Promise.all(
    turn.map(async (entry): Promise<Entry> => {
      if (entry.role === 'assistant') return { role: 'assistant', parts: stripSignatures(entry.parts).map(cutPart) };
      if (entry.role === 'user') return { ...entry, text: cutText(entry.text, share) };
      const output = await journal.get(entry.output);
      const text = cutText(output.text, share, canReadOn ? entry.output : undefined);
      return { ...entry, output: journal.put({ ...output, text }) };
    }),
  );
}

async function describeEntries(journal: Journal, entries: Entry[]): Promise<string[]> {
  return (await Promise.all(entries.map((entry) => describeEntry(journal, entry)))).flat();
}

async function describeEntry(journal: Journal, entry: Entry): Promise<string[]> {
  if (entry.role === 'tool') return [`${entry.name} gave: ${(await journal.get(entry.output)).text}`];
  if (entry.role === 'assistant') {
    return stripSignatures(entry.parts).map((part) =>
      part.type === 'call' ? `You called ${part.name}: ${part.input}` : `You said: ${part.text}`,
    );
  }
  if (entry.brief) return [`You were given the task: ${entry.brief.task}`];
  return entry.text.startsWith(COMPACTED)
    ? entry.text.slice(COMPACTED.length + 1).split('\n')
    : [`You were told: ${entry.text}`];
}

/** The newest lines, each cut to a fair share. */
function writeDigest(lines: string[], tokens: number, ref: Ref<Transcript> | undefined): string {
  if (lines.length === 0) return '(nothing before the last turn, which may be cut)';
  const newest = lines.slice(-Math.max(1, Math.floor(tokens / MIN_LINE_TOKENS)));
  const share = findFairShare(newest.map(estimateTokens), tokens - (newest.length * MIN_LINE_TOKENS) / 2);
  const whole = ref ? `; read_result ${JSON.stringify({ ref })} gives them whole` : '';
  const mark = `[cut: the last ${newest.length} of ${lines.length} steps, shortened${whole}]`;
  return [mark, ...newest.map((line) => cutText(line, share).replace(/\s*\n\s*/g, ' '))].join('\n');
}
