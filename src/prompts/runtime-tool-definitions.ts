import type { JsonObject } from '../boundary/json.ts';
import type { ToolDefinition } from '../boundary/message.ts';

/** How many passages a search gives, unless the model asks for another number. */
export const DEFAULT_TOP = 5;

/** The tools that an agent has by default, when its sources are too large to be shown whole. */
export const READING_TOOLS = ['search', 'read', 'outline'];

function describeTool(name: string, description: string, required: string[], properties: JsonObject): ToolDefinition {
  return { name, description, input: { type: 'object', properties, required, additionalProperties: false } };
}

const text = (description: string): JsonObject => ({ type: 'string', description });
const count = (description: string): JsonObject => ({ type: 'integer', minimum: 0, description });

/** The definitions of the tools that read the run's own sources and results. */
const DEFINITIONS: ToolDefinition[] = [
  describeTool('search', 'Finds the best passages in your sources, and in the pages that you have fetched.', [], {
    query: text('Words that the passage would have.'),
    queries: { type: 'array', items: { type: 'string' }, maxItems: 20, description: 'Several queries at once.' },
    source: text('Keeps to this source.'),
    top: count(`How many passages for each query. Default ${DEFAULT_TOP}.`),
  }),
  describeTool('read', 'Reads a passage with its neighbours, or a page, or a section. Give one of the three.', [], {
    passage: text('Its id.'),
    around: count('How many passages before and after it. Default 1.'),
    page: count('The number of a page or slide.'),
    section: text('A title from the outline.'),
    source: text('The source of the page or section, if you have several.'),
    skip: count('For a long page or section: how many passages to skip.'),
  }),
  describeTool('outline', 'Lists your sources, or the sections and tables of one.', [], {
    source: text('The source to outline.'),
    skip: count('How many lines to skip.'),
  }),
  describeTool('fetch', 'Reads a web page, PDF or data file, as passages that you can cite.', ['url'], {
    url: text('An http or https address.'),
    query: text('For a long page: gives its best passages for these words, and not its first.'),
    skip: count('For a long page: how many passages to skip.'),
  }),
  describeTool(
    'web_search',
    'Finds pages on the web. Its results cannot be cited: fetch a page, and cite that.',
    ['query'],
    {
      query: { ...text('A few words, as for a search engine.'), maxLength: 400 },
    },
  ),
  describeTool(
    'recall',
    'Lists the claims made below you, those that were left out too. Each filter is optional.',
    [],
    {
      item: text('The name of a scope item.'),
      question: text('A question id.'),
      text: text('Words that the claim has.'),
      skip: count('How many claims to skip.'),
    },
  ),
  describeTool('read_result', 'Reads on in a result that was cut.', ['ref'], {
    ref: text('As the mark of the cut gives it.'),
    offset: count('The character to start from.'),
  }),
];

export function isRuntimeTool(name: string): boolean {
  return DEFINITIONS.some((one) => one.name === name);
}

/** Returns the definitions of the runtime tools among these names, in the same order. */
export function describeRuntimeTools(names: string[]): ToolDefinition[] {
  return names.flatMap((name) => DEFINITIONS.filter((one) => one.name === name));
}
