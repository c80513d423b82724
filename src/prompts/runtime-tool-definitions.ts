import type { JsonObject } from '../boundary/json.ts';
import type { ToolDefinition } from '../boundary/message.ts';

/** How many passages a search gives, unless the model asks for another number. */
export const DEFAULT_TOP = 5;

function describeTool(name: string, description: string, required: string[], properties: JsonObject): ToolDefinition {
  return { name, description, input: { type: 'object', properties, required, additionalProperties: false } };
}

const text = (description: string): JsonObject => ({ type: 'string', description });
const count = (description: string): JsonObject => ({ type: 'integer', minimum: 0, description });

/** The definitions of the tools that read the run's own sources and results. */
const DEFINITIONS: ToolDefinition[] = [
  describeTool(
    'search',
    'Finds the best passages in your sources, and in the pages that you have fetched.',
    ['query'],
    {
      query: text('Words that the passage would have.'),
      top: count(`How many passages. Default ${DEFAULT_TOP}.`),
    },
  ),
  describeTool('read', 'Reads a passage with its neighbours.', ['passage'], {
    passage: text('Its id.'),
    around: count('How many passages before and after it. Default 1.'),
  }),
  describeTool('fetch', 'Reads a web page, PDF or data file, as passages that you can cite.', ['url'], {
    url: text('An http or https address.'),
    query: text('For a long page: gives its best passages for these words, and not its first.'),
    skip: count('For a long page: how many passages to skip.'),
  }),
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
