import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { findImageType, toImage } from '../boundary/image.ts';
import type { JsonObject } from '../boundary/json.ts';
import { CappedText } from './capped-text.ts';
import { type Edit, insertLines, replaceOnce, rewrite } from './edits.ts';
import { listFolder, readBytes, writeBytes } from './files.ts';
import { dropNulls, parseInput } from './input.ts';
import type { AgentContext, Tool } from './tool.ts';
import { resolveRealPath, resolveWorkspacePath } from './workspace.ts';

const MAX_VIEW = 30_000;
const MAX_EXCERPT = 2000;
const MAX_UNDO = 10;

interface Input {
  command: 'view' | 'create' | 'str_replace' | 'insert' | 'undo_edit';
  path: string;
  file_text?: string;
  old_str?: string;
  new_str?: string;
  insert_line?: number;
  view_range?: number[];
}

/** What one agent knows of one file. */
interface FileHistory {
  /** The hash of the content that the agent last read or wrote. */
  seen?: string;
  /** The agent's own edits, each with the bytes before it (if the file existed) and the hash after it. */
  edits: { before: Buffer | undefined; after: string | undefined }[];
}

const PATH = { type: 'string', maxLength: 4096, description: 'Absolute, or relative to the workspace.' };
const VIEW_RANGE = {
  type: 'array',
  items: { type: 'integer' },
  description: 'For view: [first line, last line], from 1. A last line of -1 is the end.',
};

const input: JsonObject = {
  type: 'object',
  properties: {
    command: { type: 'string', enum: ['view', 'create', 'str_replace', 'insert', 'undo_edit'] },
    path: PATH,
    file_text: { type: 'string', description: 'For create: the whole content.' },
    old_str: { type: 'string', description: 'For str_replace: text that occurs exactly once.' },
    new_str: { type: 'string', description: 'For str_replace and insert: the new text.' },
    insert_line: { type: 'integer', minimum: 0, description: 'For insert: the line to insert after; 0 is the start.' },
    view_range: VIEW_RANGE,
  },
  required: ['command', 'path'],
};

export const fileEditor: Tool = {
  name: 'file_editor',
  description:
    'Views, creates and edits text files in the workspace. view shows numbered lines, or a folder two levels deep. ' +
    'undo_edit takes back your last edit of a file. Other agents share the workspace: if a file has changed since ' +
    'you viewed it, view it again before you edit it.',
  input,
  readOnly: false,
  async run(raw, context): Promise<string> {
    const call = await parseInput<Input>(input, dropNulls(raw));
    context.signal.throwIfAborted();
    const path = resolveWorkspacePath(call.path, context);
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
      if (call.command === 'view') return viewFolder(path, context);
      throw new Error(`${call.path} is a folder. Name a file.`);
    }

    const files = context.own('file_editor', () => new Map<string, FileHistory>());
    const history = files.get(path) ?? { edits: [] };
    files.set(path, history);
    const bytes = readBytes(path);
    if (bytes?.includes(0) && call.command === 'view' && findImageType(bytes)) return viewImage(call, bytes, context);
    if (bytes?.includes(0)) throw new Error(`${call.path} is binary or UTF-16, not UTF-8 text. Use the terminal.`);
    if (call.command === 'view') return view(call, bytes, history);
    if (call.command === 'undo_edit') return undo(call, { path, bytes, history });
    return edit(call, { path, bytes, history });
  },
};

const viewerInput: JsonObject = {
  type: 'object',
  properties: { path: PATH, view_range: VIEW_RANGE },
  required: ['path'],
};

export const fileViewer: Tool = {
  name: 'file_viewer',
  description: 'Shows a text file of the workspace with numbered lines, an image, or a folder two levels deep.',
  input: viewerInput,
  readOnly: true,
  async run(raw, context): Promise<string> {
    const { command = 'view', ...call } = await parseInput<JsonObject>(viewerInput, dropNulls(raw));
    if (command !== 'view') throw new Error('This tool only reads, so nothing was written.');
    return fileEditor.run({ ...call, command }, context);
  },
};

interface Target {
  path: string;
  bytes: Buffer | undefined;
  history: FileHistory;
}

function view(call: Input, bytes: Buffer | undefined, history: FileHistory): string {
  if (!bytes) {
    history.seen = undefined;
    throw new Error(`${call.path} does not exist.`);
  }
  const lines = decodeLines(bytes);
  const [first = 1, last = -1] = call.view_range ?? [];
  if (first < 1 || first > Math.max(lines.length, 1) || (last !== -1 && last < first)) {
    throw new Error(`view_range must be [first, last] within the file's ${lines.length} lines.`);
  }
  history.seen = hashBytes(bytes);
  if (lines.length === 0) return `${call.path} is empty.`;
  return capText(numberLines(lines, first, last === -1 ? lines.length : last), MAX_VIEW);
}

function viewImage({ path }: Input, bytes: Buffer, { showImage }: AgentContext): string {
  const image = toImage(bytes);
  if ('fault' in image) throw new Error(`${path} ${image.fault}. Make a smaller copy.`);
  showImage?.(image);
  return `${path} is an image (${image.mediaType}).`;
}

function edit(call: Input, { path, bytes, history }: Target): string {
  if (history.seen !== undefined && history.seen !== hashBytes(bytes) && (bytes || call.command !== 'create')) {
    throw new Error(`${call.path} has changed since you read it, so nothing was written. View it again, then edit.`);
  }
  if (call.command === 'create' && bytes && history.seen === undefined) {
    throw new Error(`${call.path} already exists, so nothing was written. View it first.`);
  }
  const edited = applyEdit(call, bytes);
  writeBytes(path, edited.bytes);
  history.seen = hashBytes(edited.bytes);
  history.edits = [...history.edits, { before: bytes, after: history.seen }].slice(-MAX_UNDO);
  if (call.command === 'create') return `Wrote ${call.path}.`;

  const last = edited.line + (call.new_str ?? '').split('\n').length + 2;
  const excerpt = numberLines(decodeLines(edited.bytes), Math.max(1, edited.line - 3), last);
  return `Edited ${call.path}:\n${capText(excerpt, MAX_EXCERPT)}`;
}

function applyEdit(call: Input, bytes: Buffer | undefined): Edit {
  if (call.command === 'create') return rewrite(bytes, requireArgument(call, 'file_text'));
  if (!bytes) throw new Error(`${call.path} does not exist. Use create.`);
  if (call.command === 'insert')
    return insertLines(bytes, requireArgument(call, 'insert_line'), requireArgument(call, 'new_str'));
  return replaceOnce(bytes, requireArgument(call, 'old_str'), call.new_str ?? '');
}

function undo(call: Input, { path, bytes, history }: Target): string {
  const last = history.edits.at(-1);
  if (!last) throw new Error(`You have no edit of ${call.path} to undo.`);
  if (last.after !== hashBytes(bytes)) {
    throw new Error(`${call.path} has changed since your edit, and undoing would lose that change. Edit it instead.`);
  }
  writeBytes(path, last.before);
  history.edits.pop();
  history.seen = hashBytes(last.before);
  return last.before ? `Undid your last edit of ${call.path}.` : `Removed ${call.path}, which you had created.`;
}

function viewFolder(path: string, { home }: AgentContext): string {
  const store = resolveRealPath(home);
  const below = (folder: string): string[] =>
    listFolder(join(path, folder.slice(0, -1)))
      .map((name) => folder + name)
      .filter((name) => join(path, name) !== join(store, '/'));
  const opens = (name: string): boolean => name.endsWith('/') && name !== 'node_modules/';
  const names = below('').flatMap((name) => (opens(name) ? [name, ...below(name)] : [name]));
  return capText(names.join('\n'), MAX_VIEW) || 'The folder has no visible files.';
}

function requireArgument<Key extends keyof Input>(call: Input, key: Key): NonNullable<Input[Key]> {
  const value = call[key];
  if (value === undefined) throw new Error(`${call.command} needs ${key}.`);
  return value;
}

function decodeLines(bytes: Buffer): string[] {
  const lines = new TextDecoder().decode(bytes).split(/\r?\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

function numberLines(lines: string[], first: number, last: number): string {
  return lines
    .slice(first - 1, last)
    .map((line, index) => `${String(first + index).padStart(6)}\t${line}`)
    .join('\n');
}

function capText(text: string, maxCharacters: number): string {
  const kept = new CappedText(maxCharacters);
  kept.add(text);
  return kept.toString();
}

function hashBytes(bytes: Buffer | undefined): string | undefined {
  return bytes && createHash('sha256').update(bytes).digest('hex');
}
