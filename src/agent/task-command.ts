import { isObject } from '../boundary/json.ts';
import { createItemFinder, foldName } from '../boundary/scope.ts';
import { checkArgumentNames, parseIfJson, readFlag, readStrings, readText } from './arguments.ts';
import type { StepResult, SubAgent } from './context.ts';
import type { DelegateCommand } from './delegate-command.ts';

const ARGUMENTS = ['prompt', 'subagent_type', 'description', 'resume', 'scope', 'constraints', 'run_in_background'];
/** Other programs give these names to a sub-agent that has no type. */
const PLAIN_TYPES = ['default', 'general-purpose'];

/**
 * Parses the arguments of a `task` call into a command that has one task: `spawn` if it is for a new sub-agent, and
 * `delegate` if it continues one.
 */
export function parseTaskCommand(
  { input, types }: StepResult<'request'>,
  { subAgents, mayFollowUp }: { subAgents: SubAgent[]; mayFollowUp: boolean },
): DelegateCommand | { faults: string[] } {
  const args = parseIfJson(input);
  if (!isObject(args)) return { faults: ['The arguments must be one JSON object.'] };
  const faults = checkArgumentNames(args, ARGUMENTS);
  const prompt = readText(args.prompt, 'prompt', faults);
  if (!prompt) faults.push('prompt: write the task in full.');
  const background = readFlag(args.run_in_background, 'run_in_background', faults);
  if (background && !mayFollowUp)
    faults.push('run_in_background: is not available. Tasks that you start in one turn run at the same time.');

  const names = types.map(([name]) => name);
  const asked = readText(args.subagent_type, 'subagent_type', faults) ?? 'default';
  const type = createItemFinder(names)(asked);
  if (!type && !PLAIN_TYPES.includes(foldName(asked)))
    faults.push(`subagent_type: there is no type "${asked}". The types are: ${['default', ...names].join(', ')}.`);

  const resume = readText(args.resume, 'resume', faults)?.trim();
  const resumed = subAgents.find(({ id, closed }) => !closed && foldName(id) === foldName(resume ?? ''));
  if (resume && !resumed) faults.push(`resume: there is no sub-agent "${resume}". Leave it out to start a new one.`);
  if (resumed && type && type !== resumed.type)
    faults.push(`subagent_type: "${resume}" keeps its type. Leave out "resume" to start a new sub-agent.`);

  const scope = readStrings(args.scope, 'scope', faults);
  const constraints = readStrings(args.constraints, 'constraints', faults).filter((text) => text.trim() !== '');
  if (faults.length > 0) return { faults };
  return {
    command: resumed ? 'delegate' : 'spawn',
    ids: [resumed?.id ?? chooseId(type ?? 'task', subAgents)],
    tasks: [prompt ?? ''],
    types: [type ?? ''],
    scopes: [scope.length > 0 ? scope : undefined],
    constraints: [constraints],
    background,
  };
}

function chooseId(type: string, subAgents: SubAgent[]): string {
  const findUsed = createItemFinder(subAgents.map(({ id }) => id));
  let number = 1;
  while (findUsed(`${type}-${number}`) !== undefined) number++;
  return `${type}-${number}`;
}
