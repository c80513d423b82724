import { statSync } from 'node:fs';
import { dirname, isAbsolute, relative, resolve } from 'node:path';
import type { JsonObject } from '../boundary/json.ts';
import { MAX_FILE_BYTES } from './files.ts';
import { dropNulls, parseInput } from './input.ts';
import { runRipgrep } from './ripgrep.ts';
import type { AgentContext, Tool } from './tool.ts';
import { isInStore, resolveRealPath, resolveWorkspacePath } from './workspace.ts';

const MAX_RESULTS = 200;
const MAX_LINE = 300;

const IGNORED = 'Files that git ignores are left out, unless path names them or their folder.';
const PATH = { type: 'string', maxLength: 4096, description: 'Where to look. By default, the whole workspace.' };

interface GrepInput {
  pattern: string;
  path?: string;
  include?: string;
  ignore_case?: boolean;
  context?: number;
  files_only?: boolean;
}

/** The parts of ripgrep's JSON output that are used. It gives `bytes` in place of `text` that is not UTF-8. */
interface RipgrepMessage {
  type: 'begin' | 'match' | 'context' | 'end' | 'summary';
  data: { path: Printed; lines: Printed; line_number: number; submatches: { start: number }[] };
}
type Printed = { text: string } | { bytes: string };

const grepInput: JsonObject = {
  type: 'object',
  properties: {
    pattern: { type: 'string', minLength: 1, maxLength: 4096, description: "A regular expression, as ripgrep's." },
    path: PATH,
    include: { type: 'string', maxLength: 1000, description: 'Only files that match this glob, such as *.{ts,tsx}.' },
    ignore_case: { type: 'boolean' },
    context: { type: 'integer', minimum: 0, maximum: 20, description: 'Lines to show before and after each match.' },
    files_only: { type: 'boolean', description: 'List the files that match, without their lines.' },
  },
  required: ['pattern'],
};

const globInput: JsonObject = {
  type: 'object',
  properties: {
    pattern: {
      type: 'string',
      minLength: 1,
      maxLength: 1000,
      description: 'A glob, such as src/**/*.test.ts. Without a slash, it matches names at any depth.',
    },
    path: PATH,
  },
  required: ['pattern'],
};

export const grep: Tool = {
  name: 'grep',
  description: `Searches the text of the workspace's files, and gives each match as file:line:text. ${IGNORED}`,
  input: grepInput,
  readOnly: true,
  async run(raw, context): Promise<string> {
    const call = await parseInput<GrepInput>(grepInput, dropNulls(raw));
    return (await collectResults(findLines(call, context))) || 'Nothing matches.';
  },
};

export const glob: Tool = {
  name: 'glob',
  description: `Lists the workspace's files whose paths match a glob. ${IGNORED}`,
  input: globInput,
  readOnly: true,
  async run(raw, context): Promise<string> {
    const { pattern, path } = await parseInput<{ pattern: string; path?: string }>(globInput, dropNulls(raw));
    return (await collectResults(findFiles(pattern, path, context))) || 'No file matches.';
  },
};

async function* findLines(call: GrepInput, context: AgentContext): AsyncGenerator<string> {
  const { cwd, target, select } = await prepareSearch(call.path, call.include, context);
  const args = [
    ...['--json', '--crlf', `--max-filesize=${MAX_FILE_BYTES}`, `--regexp=${call.pattern}`],
    call.files_only ? '--max-count=1' : `--context=${call.context ?? 0}`,
    call.ignore_case ? '--ignore-case' : '--case-sensitive',
  ];
  let file: string | undefined;
  for await (const line of runRipgrep([...args, '--', target], { cwd, separator: '\n', signal: context.signal })) {
    const { type, data }: RipgrepMessage = JSON.parse(line);
    if (type === 'begin') file = select(toBytes(data.path).toString());
    if (file === undefined || (type !== 'match' && type !== 'context')) continue;
    yield call.files_only ? file : [file, data.line_number, excerptLine(data)].join(type === 'match' ? ':' : '-');
  }
}

async function* findFiles(pattern: string, path: string | undefined, context: AgentContext): AsyncGenerator<string> {
  const { cwd, target, select } = await prepareSearch(path, pattern, context);
  const options = { cwd, separator: '\0', signal: context.signal };
  for await (const found of runRipgrep(['--files', '--null', '--', target], options)) {
    const file = select(found);
    if (file !== undefined) yield file;
  }
}

/**
 * `select` gives a found file's path from the workspace, or undefined if the file is not wanted. The glob is matched
 * here, because ripgrep's own globs override .gitignore.
 */
async function prepareSearch(
  path: string | undefined,
  pattern: string | undefined,
  context: AgentContext,
): Promise<{ cwd: string; target: string; select(found: string): string | undefined }> {
  const cwd = resolveRealPath(context.workspace);
  const target = resolveWorkspacePath(path ?? '.', context);
  const stats = statSync(target, { throwIfNoEntry: false });
  if (!stats?.isDirectory() && !stats?.isFile()) throw new Error(`There is no file or folder ${path}.`);

  const base = stats.isFile() ? dirname(target) : target;
  const wanted = pattern && isAbsolute(pattern) ? relative(context.workspace, pattern) : pattern || '*';
  const { default: picomatch } = await import('picomatch');
  const matches = picomatch(wanted, { dot: true, basename: !wanted.includes('/') });
  const select = (found: string): string | undefined => {
    const file = relative(cwd, found);
    const isWanted = matches(relative(base, found)) || matches(file);
    return isWanted && !isInStore(resolve(cwd, found), context) ? file : undefined;
  };
  return { cwd, target, select };
}

async function collectResults(results: AsyncIterable<string>): Promise<string> {
  const lines: string[] = [];
  for await (const line of results) {
    if (lines.length === MAX_RESULTS) return `${lines.join('\n')}\n[There are more. Narrow the pattern or the path.]`;
    lines.push(line);
  }
  return lines.join('\n');
}

/** Cuts a long line, such as one of minified code, to the part around its first match. */
function excerptLine({ lines, submatches }: RipgrepMessage['data']): string {
  const bytes = toBytes(lines);
  const text = bytes.toString().trimEnd();
  if (text.length <= MAX_LINE) return text;
  const start = Math.max(0, bytes.subarray(0, submatches[0]?.start ?? 0).toString().length - MAX_LINE / 3);
  const end = start + MAX_LINE;
  return `${start > 0 ? '…' : ''}${text.slice(start, end)}${end < text.length ? '…' : ''}`;
}

function toBytes(printed: Printed): Buffer {
  return 'text' in printed ? Buffer.from(printed.text) : Buffer.from(printed.bytes, 'base64');
}
