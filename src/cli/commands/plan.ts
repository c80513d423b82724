import type { TreeNode } from '../../boundary/spec.ts';
import { loadJob } from '../../job/load.ts';
import type { Basis } from '../../plan/forecast.ts';
import { type Assumption, type Plan, type PlannedDesign, planJob } from '../../plan/plan.ts';
import { formatDesignRows, formatFigure, formatLevelCost } from '../../report/compare/design.ts';
import { formatColumns, formatCount, formatDollars, toSingleLine } from '../../report/text.ts';
import { indent, type JsonFlag, printResult, printToStderr } from '../output.ts';
import { withParseProgress } from '../parse-progress.ts';

const MAX_GROUPS_SHOWN = 8;
const MAX_WORKERS_NAMED = 6;

export async function plan(file: string, flags: JsonFlag & { model?: string }): Promise<undefined> {
  const job = await loadJob(file);
  const { plan, trees, modelReason } = await withParseProgress((show) =>
    planJob(job, { model: flags.model, onEvent: (event) => event.type === 'source.parsing' && show(event) }),
  );
  printToStderr(`Model: ${plan.model} (${modelReason})`);
  printResult(plan, flags, () => formatPlan(plan, trees));
}

function formatPlan({ designs, advice, assumptions, warnings }: Plan, trees: TreeNode[]): string {
  const names = designs.map(({ shape }, i) => (i > 1 ? 'auto' : shape));
  const headings = designs.map(({ current }, i) => `${names[i]}${current && designs.length > 1 ? ' (the job)' : ''}`);
  const [flat, ...nested] = designs as [PlannedDesign, ...PlannedDesign[]];
  return [
    ...trees.map((tree, i) => `${names[i]}\n${indent(formatPlannedTree(tree).join('\n'))}`),
    formatColumns([['', ...headings], ...formatDesignRows(designs), ...formatRangeRows(designs)]),
    ...nested.map((tree, i) => `${nested.length > 1 ? `${names[i + 1]}: ` : ''}${formatLevelCost(flat, tree)}`),
    `Advice: ${advice.shape}. ${advice.reason}`,
    `Assumed of each agent, without its children's returns\n${indent(formatColumns(formatAssumptionRows(assumptions)))}`,
    ...warnings,
  ].join('\n\n');
}

/** Draws a planned tree. Workers are listed on their parent's line, and long lists are shortened. */
function formatPlannedTree({ name, children }: TreeNode, maxGroups = MAX_GROUPS_SHOWN): string[] {
  const groups = children.filter(({ type }) => type === 'supervisor');
  if (groups.length === 0) {
    const named = children.slice(0, MAX_WORKERS_NAMED).map((child) => child.name);
    const more = children.length > named.length ? ` and ${formatFigure(children.length - named.length)} more` : '';
    return [toSingleLine(children.length > 0 ? `${name}: ${named.join(', ')}${more}` : name)];
  }
  const drawn = groups.length > maxGroups ? groups.slice(0, 2) : groups;
  const branches = drawn.map((group) => formatPlannedTree(group, MAX_GROUPS_SHOWN / 2));
  if (drawn !== groups) branches.push([`${formatFigure(groups.length - drawn.length)} more groups`]);
  const lines = branches.flatMap((branch, i) => {
    const [first, rest] = i === branches.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    return branch.map((line, n) => (n === 0 ? first : rest) + line);
  });
  return [toSingleLine(name), ...lines];
}

function formatRangeRows(designs: PlannedDesign[]): string[][] {
  const rows = [
    ['range of tokens', ...designs.map(({ range }) => range?.tokens.map(formatFigure).join(' to ') ?? '')],
    [
      'range of the total',
      ...designs.map(({ range }) => (range?.usd?.[1] ? range.usd.map(formatDollars).join(' to ') : '')),
    ],
  ];
  return rows.filter((cells) => cells.slice(1).some(Boolean));
}

const FIGURE_LABELS = { calls: 'calls', toolCalls: 'tool calls', input: 'input', output: 'output' } as const;

function formatAssumptionRows(assumptions: Assumption[]): string[][] {
  const keys = Object.keys(FIGURE_LABELS) as (keyof typeof FIGURE_LABELS)[];
  const formatRow = (assumed: Assumption): string[] => {
    const basisLabels: Record<Basis, string> = {
      estimate: "the job's estimate",
      runs: formatCount(assumed.runs.length, 'earlier run'),
      prompts: 'its prompt, with a return of a usual size',
      guess: 'a guess, as it has tools',
    };
    const bases = [...new Set(keys.map((key) => assumed[key].from))];
    const listFigures = (basis: Basis): string =>
      keys.flatMap((key) => (assumed[key].from === basis ? FIGURE_LABELS[key] : [])).join(', ');
    const from = bases.map((basis) =>
      bases.length > 1 ? `${basisLabels[basis]} (${listFigures(basis)})` : basisLabels[basis],
    );
    return [assumed.role, ...keys.map((key) => formatFigure(assumed[key].value)), from.join('; ')];
  };
  return [['', ...Object.values(FIGURE_LABELS), 'from'], ...assumptions.map(formatRow)];
}
