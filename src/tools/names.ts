/** The runtime's own tools that a job may list. */
export const RUNTIME_TOOLS: readonly string[] = ['delegate', 'search', 'read', 'fetch', 'recall'];

/** Runtime tools whose names are not reserved. A tool of the user's that has one takes its place. */
export const REPLACEABLE_RUNTIME_TOOLS: readonly string[] = ['outline', 'web_search'];

const RESERVED: readonly string[] = [...RUNTIME_TOOLS, 'finish', 'read_result'];

/** Anthropic, OpenAI and Gemini all accept names of this form. */
const PORTABLE_NAME = /^[A-Za-z_][\w-]{0,63}$/;

/** Returns advice if a tool cannot have this name, and undefined if it can. */
export function checkToolName(name: unknown): string | undefined {
  if (typeof name !== 'string' || !PORTABLE_NAME.test(name)) {
    return 'use at most 64 letters, digits, "_" and "-", starting with a letter or "_"';
  }
  return RESERVED.includes(name) ? `choose a name other than ${RESERVED.join(', ')}, which are reserved` : undefined;
}
