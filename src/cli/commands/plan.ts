import type { TreeNode } from '../../boundary/spec.ts';
import { loadJob } from '../../job/load.ts';
import type { Basis } from '../../plan/forecast.ts';
import { type Assumption, type Plan, type PlannedDesign, planJob } from '../../plan/plan.ts';
import { designRows, figure, priceOfLevel } from '../../report/compare/design.ts';
import { columns, count, dollars, oneLine } from '../../report/text.ts';
import { indent, type JsonFlag, report, say } from '../output.ts';

const MOST_CHILDREN = 8;
const MOST_NAMED = 6;

export async function plan(file: string, flags: JsonFlag & { model?: string }): Promise<undefined> {
  const { plan, trees, modelReason } = await planJob(await loadJob(file), { model: flags.model });
  say(`Model: ${plan.model} (${modelReason})`);
  report(plan, flags, () => planText(plan, trees));
}

function planText({ designs, advice, assumptions, warnings }: Plan, trees: TreeNode[]): string {
  const names = designs.map(({ shape }, i) => (i > 1 ? 'auto' : shape));
  const heads = designs.map(({ current }, i) => `${names[i]}${current && designs.length > 1 ? ' (the job)' : ''}`);
  const [flat, ...nested] = designs as [PlannedDesign, ...PlannedDesign[]];
  return [
    ...trees.map((tree, i) => `${names[i]}\n${indent(treeLines(tree).join('\n'))}`),
    columns([['', ...heads], ...designRows(designs), ...rangeRows(designs)]),
    ...nested.map((tree, i) => `${nested.length > 1 ? `${names[i + 1]}: ` : ''}${priceOfLevel(flat, tree)}`),
    `Advice: ${advice.shape}. ${advice.reason}`,
    `Assumed of each agent, without its children's returns\n${indent(columns(assumptionRows(assumptions)))}`,
    ...warnings,
  ].join('\n\n');
}

/** Workers share their parent's line, and a long list is shortened. */
function treeLines({ name, children }: TreeNode, most = MOST_CHILDREN): string[] {
  const groups = children.filter(({ type }) => type === 'supervisor');
  if (groups.length === 0) {
    const named = children.slice(0, MOST_NAMED).map((child) => child.name);
    const more = children.length > named.length ? ` and ${figure(children.length - named.length)} more` : '';
    return [oneLine(children.length > 0 ? `${name}: ${named.join(', ')}${more}` : name)];
  }
  const drawn = groups.length > most ? groups.slice(0, 2) : groups;
  const branches = drawn.map((group) => treeLines(group, MOST_CHILDREN / 2));
  if (drawn !== groups) branches.push([`${figure(groups.length - drawn.length)} more groups`]);
  const lines = branches.flatMap((branch, i) => {
    const [first, rest] = i === branches.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    return branch.map((line, n) => (n === 0 ? first : rest) + line);
  });
  return [oneLine(name), ...lines];
}

function rangeRows(designs: PlannedDesign[]): string[][] {
  const rows = [
    ['range of tokens', ...designs.map(({ range }) => range?.tokens.map(figure).join(' to ') ?? '')],
    ['range of the total', ...designs.map(({ range }) => (range?.usd?.[1] ? range.usd.map(dollars).join(' to ') : ''))],
  ];
  return rows.filter((cells) => cells.slice(1).some(Boolean));
}

const FIGURES = { calls: 'calls', toolCalls: 'tool calls', input: 'input', output: 'output' } as const;

function assumptionRows(assumptions: Assumption[]): string[][] {
  const keys = Object.keys(FIGURES) as (keyof typeof FIGURES)[];
  const rowOf = (assumed: Assumption): string[] => {
    const words: Record<Basis, string> = {
      estimate: "the job's estimate",
      runs: count(assumed.runs.length, 'earlier run'),
      prompts: 'its prompt, with a return of a usual size',
      guess: 'a guess, as it has tools',
    };
    const bases = [...new Set(keys.map((key) => assumed[key].from))];
    const which = (basis: Basis): string =>
      keys.flatMap((key) => (assumed[key].from === basis ? FIGURES[key] : [])).join(', ');
    const from = bases.map((basis) => (bases.length > 1 ? `${words[basis]} (${which(basis)})` : words[basis]));
    return [assumed.role, ...keys.map((key) => figure(assumed[key].value)), from.join('; ')];
  };
  return [['', ...Object.values(FIGURES), 'from'], ...assumptions.map(rowOf)];
}
