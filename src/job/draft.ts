import { basename, posix, relative, resolve, sep } from 'node:path';
import { stringify } from 'yaml';
import { reserveSlug } from '../boundary/ids.ts';
import { isQualifier, isStopWord } from '../retrieval/words.ts';
import type { FolderItem } from './folder-items.ts';
import { escapeBraces } from './placeholders.ts';

interface DraftOptions {
  /** The folder that holds the documents, and the one that will hold the job file. */
  folder: string;
  baseDir: string;
  items: FolderItem[];
  questions: string[];
}

const WORDS_IN_ID = 3;

/** Writes the text of a job file for a folder of documents. */
export function draftJob({ folder, baseDir, items, questions }: DraftOptions): string {
  const toYaml = (value: object): string => stringify(value, { lineWidth: 0 });
  const name = reserveSlug(basename(resolve(folder)), new Set());
  const path = relative(baseDir, folder).split(sep).join('/');
  return `# yaml-language-server: $schema=./job.schema.json
${toYaml({ name, task: 'Answer the questions for each item from its documents, and say how the items compare.' })}
# Asked of every item. Each id names a column of the report.
# A question may also be typed, as in { ask: What was revenue?, type: money }, or be a { formula: income / revenue }.
${toYaml({ questions: nameQuestions(questions) })}
# A model reads each answer against its evidence. That takes one more call for each item.
reviewer: true

# Each item gets a worker.
${toYaml({ scope: items.map((item) => item.name) })}
# Files, folders, globs or URLs, from this file's folder.
${toYaml({ sources: describeSources(path, items) })}
# With no model named, one is chosen by the key that is set, or else the embedded one runs.
# model: anthropic/claude-opus-5
# limits: { usd: 2 }
`;
}

/** Gives each question an id from its first telling words: "What is the notice period?" gets `notice-period`. */
function nameQuestions(questions: string[]): Map<string, string> {
  const taken = new Set<string>();
  return new Map(
    questions.map((ask) => {
      const words = ask.toLowerCase().match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
      const telling = words.filter((word) => !isStopWord(word) && !isQualifier(word));
      return [reserveSlug((telling.length > 0 ? telling : words).slice(0, WORDS_IN_ID).join(' '), taken), ask];
    }),
  );
}

/** One pattern if all items follow it, so that a new item needs only its name. Otherwise each item's own paths. */
function describeSources(folder: string, items: FolderItem[]): string[] | Map<string, string[]> {
  const endings = new Set(
    items.flatMap(({ name, entries }) =>
      entries.map((entry) => (entries.length === 1 && entry.startsWith(name) ? entry.slice(name.length) : undefined)),
    ),
  );
  const [ending] = endings;
  // A path is trimmed when the job is read, so a slash keeps the space at the end of a folder's name.
  const toPath = (entry: string): string =>
    posix.join(escapeBraces(folder), entry).replace(/\s$/, '$&/').replace(/^\s/, './$&');
  if (endings.size === 1 && ending !== undefined) return [toPath(`{item}${escapeBraces(ending)}`)];
  return new Map(items.map(({ name, entries }) => [name, entries.map((entry) => toPath(escapeBraces(entry)))]));
}
