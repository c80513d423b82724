import { Command, InvalidArgumentError, Option, type OptionValues } from 'commander';
import { MANIFEST } from '../this-package.ts';

type Handler = (...args: never[]) => Promise<number | undefined>;

const RUN_ARGUMENT_HELP = 'a run id or the start of one, "latest" or "previous"';
/** The flags of `ask` that a question about a run has no use for. */
const AGENT_FLAGS = [
  'continue',
  'conversation',
  'workspace',
  'maxChildren',
  'image',
  'allowRead',
  'allowWrite',
  'allowEnv',
  'allowNetwork',
];

/** Defines every command and flag. A command's code is loaded only when it runs, so that `--help` is quick. */
export function createProgram(onEnd: (status: number) => void): Command {
  const program = new Command('brieftree')
    .description('Trees of LLM agents in which every hand-off is checked by code.')
    .version(MANIFEST.version)
    .exitOverride()
    .showHelpAfterError('Add --help to see the usage.');

  const command = (usage: string, description: string, load: (flags: OptionValues) => Promise<Handler>): Command =>
    program
      .command(usage)
      .description(description)
      .action(async function (...args: unknown[]) {
        onEnd((await (await load(this.opts()))(...(args as never[]))) ?? 0);
      });
  const addReportCommand: typeof command = (...args) => command(...args).option('--json', 'print JSON');
  const addLimitedCommand: typeof command = (...args) =>
    command(...args)
      .option('--yes', 'approve every tool call that needs it')
      .option('--max-usd <dollars>', 'limit the whole run to this cost', parseAmount)
      .option('--max-calls <n>', 'limit it to this many model calls', parseWholeNumber)
      .option('--max-seconds <n>', 'limit it to this time', parseAmount)
      .option('--max-agents <n>', 'limit it to this many agents below the root', parseWholeNumber)
      .option('--max-depth <n>', 'limit the boundaries from the root to a leaf', parseWholeNumber)
      .option('--max-turns <n>', "limit each agent's model calls", parseWholeNumber)
      .option('--concurrency <n>', 'limit the calls at once', parseWholeNumber);
  const addRunCommand: typeof command = (...args) =>
    addLimitedCommand(...args)
      .option('--strict', 'exit with 3 if anything is unresolved')
      .addOption(
        new Option('--engine <engine>', 'work here (default), or on a cluster').choices(['embedded', 'temporal']),
      )
      .option('--json', 'print JSON');

  command('init [dir]', 'write a working job, its sources and the editor schema', async () => {
    return (await import('./commands/init.ts')).init;
  })
    .option('--from <folder>', 'write the job for your own documents, with an item for each subfolder or file')
    .option('--ask <question>', 'a question for every item of --from (repeatable)', collectRepeated);

  addReportCommand('doctor [job]', 'say what a run would use, and whether it will work', async () => {
    return (await import('./commands/doctor.ts')).doctor;
  })
    .option('--call', 'make one tiny call to each model, which may cost a little')
    .option('--model <model>', "PROVIDER/NAME, in place of the job's");

  addRunCommand('run <job>', 'run a job', async () => (await import('./commands/run.ts')).run)
    .option('--flat', 'leave out the supervisors')
    .option('--only <item>', 'run one item')
    .option('--model <model>', "PROVIDER/NAME, in place of the job's")
    .option('--reuse', 'take unchanged results from earlier runs')
    .option('--replay <file>', 'use recorded replies in place of a model');

  addDelegationOptions(
    addRunCommand(
      'ask [task]',
      'give a task to an agent, chat with it, or ask a question about a run',
      async ({ run }) => {
        return run === undefined
          ? (await import('./commands/ask.ts')).ask
          : (await import('./commands/ask-run.ts')).askRun;
      },
    ),
  )
    .addOption(new Option('--run <run>', "answer from this run's cells and stored sources").conflicts(AGENT_FLAGS))
    .option('-c, --continue', 'go on with the latest conversation')
    .option('--conversation <id>', 'go on with this one')
    .option('--image <file>', 'show the agent an image (repeatable)', collectRepeated)
    .option('--no-project-instructions', 'leave out AGENTS.md and CLAUDE.md')
    .option('--allow-read <path>', 'let commands read this too (repeatable)', collectRepeated)
    .option('--allow-write <path>', 'let them change this too (repeatable)', collectRepeated)
    .option('--allow-env <name>', 'pass them this variable (repeatable)', collectRepeated)
    .option('--allow-network', 'let them use the network');

  addRunCommand('resume', 'continue a run', async () => (await import('./commands/resume.ts')).resume)
    .argument('[run]', RUN_ARGUMENT_HELP)
    .option('--approve <id>', 'approve a waiting tool call (repeatable)', collectRepeated)
    .option('--deny <id>', 'deny one (repeatable)', collectRepeated);

  addReportCommand('runs', 'list the runs', async () => (await import('./commands/runs.ts')).runs);

  addReportCommand('show', 'show a run or one of its boundaries', async () => (await import('./commands/show.ts')).show)
    .argument('[run]', RUN_ARGUMENT_HELP)
    .option('--boundary <id>', 'a boundary id, in quotes, or an item');

  addReportCommand('plan <job>', 'price each shape of a job, without calling a model', async () => {
    return (await import('./commands/plan.ts')).plan;
  }).option('--model <model>', "PROVIDER/NAME, in place of the job's");

  addReportCommand('compare', 'set two runs side by side', async () => (await import('./commands/compare.ts')).compare)
    .argument('[first]', RUN_ARGUMENT_HELP, 'previous')
    .argument('[second]', RUN_ARGUMENT_HELP, 'latest');

  addReportCommand(
    'diff',
    'list the facts that changed between two runs',
    async () => (await import('./commands/diff.ts')).diff,
  )
    .argument('[before]', RUN_ARGUMENT_HELP, 'previous')
    .argument('[after]', RUN_ARGUMENT_HELP, 'latest')
    .addOption(new Option('--markdown', 'print a section to paste into a brief').conflicts('json'));

  addReportCommand(
    'why <claim>',
    "show a claim's evidence",
    async () => (await import('./commands/why.ts')).why,
  ).argument('[run]', RUN_ARGUMENT_HELP);

  addReportCommand(
    'confirm <item> <question>',
    'mark a cell as right',
    async () => (await import('./commands/settle.ts')).confirm,
  )
    .argument('[run]', RUN_ARGUMENT_HELP)
    .option('--note <text>', 'why, for later readers');

  addReportCommand(
    'correct <item> <question> <value>',
    'give a cell its right value',
    async () => (await import('./commands/settle.ts')).correct,
  )
    .argument('[run]', RUN_ARGUMENT_HELP)
    .option('--note <text>', 'why, for later readers')
    // A value such as "-5 million" looks like an option.
    .allowUnknownOption();

  command('export', "write a run's report", async () => (await import('./commands/export.ts')).exportReport)
    .argument('[run]', RUN_ARGUMENT_HELP)
    .option('--format <format>', 'md (default), html, docx, xlsx, csv, or json for a recording', (text) =>
      text.toLowerCase(),
    )
    .option('--wide', 'as CSV, with a row for each item and a column for each question')
    .addOption(new Option('--json', 'the same as --format json').implies({ format: 'json' }))
    .option('--out <file>', 'write to this file; its extension sets the default format');

  addReportCommand('view', 'show the runs in a browser', async () => (await import('./commands/view.ts')).view)
    .option('--port <n>', 'the port on 127.0.0.1, or 0 for a free one', parseWholeNumber, 4747)
    .option('--read-only', 'do not let the pages confirm or correct cells');

  addReportCommand('search <file> <query>', 'show the passages that a worker would get', async () => {
    return (await import('./commands/search.ts')).search;
  })
    .option('--top <n>', 'how many', parsePositiveInteger, 5)
    .option('--embeddings <model>', 'also search by meaning, with this embedding model');

  addReportCommand('verify <claims.jsonl>', 'check claims from any tool against their sources', async () => {
    return (await import('./commands/verify.ts')).verify;
  }).option('--model <model>', 'have this model review each claim that code does not refuse');

  addReportCommand(
    'agents [dir]',
    'list the agent definition files',
    async () => (await import('./commands/agents.ts')).agents,
  );

  addDelegationOptions(
    addLimitedCommand('mcp', 'serve over MCP on stdio', async () => (await import('./commands/mcp.ts')).mcp),
  );

  command('worker', 'work for a Temporal cluster', async () => (await import('./commands/worker.ts')).worker)
    .option('--module <file>', 'a module that registers tools (repeatable)', collectRepeated)
    .option('--workspace <dir>', 'a folder that it shares with those who start runs')
    .option('--steps <n>', 'the steps that it takes at once (default: 100)', parseWholeNumber);

  addReportCommand('prune', 'delete old runs', async () => (await import('./commands/prune.ts')).prune)
    .option('--keep <n>', 'keep this many of the newest', parseWholeNumber)
    .option('--older-than <days>', 'delete only those older than this', parseAmount);

  return program;
}

function addDelegationOptions(command: Command): Command {
  return command
    .option('--constraint <text>', 'a rule for every agent (repeatable)', collectRepeated)
    .option('--workspace <dir>', 'the folder in which the agents work')
    .option('--max-children <n>', 'the sub-agents that one agent may hold (default: 5)', parsePositiveInteger)
    .option('--model <model>', 'PROVIDER/NAME');
}

function parseAmount(text: string): number {
  if (!/^\d*\.?\d+$/.test(text)) throw new InvalidArgumentError('Write a number, such as 2.5.');
  return Number(text);
}

function parseWholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Write a whole number.');
  return Number(text);
}

function parsePositiveInteger(text: string): number {
  if (parseWholeNumber(text) === 0) throw new InvalidArgumentError('Write 1 or more.');
  return Number(text);
}

function collectRepeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}
