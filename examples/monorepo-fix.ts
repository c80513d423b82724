// Two sub-agents fix one package each, in the background and in git worktrees of their own. A reviewer that can only
// read checks their work, and their parent merges it and runs the tests.
//   npx tsx examples/monorepo-fix.ts
// Where there is no sandbox, add --yes to let the agents run commands with your rights.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Agent, Conversation, defaultTools, delegateTool, taskTool } from 'brieftree';
import { z } from 'zod';

const FILES = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test packages/*/*.test.js" } }\n',
  '.gitignore': '.brieftree\n',
  'packages/money/index.js': `/** Writes a whole number of cents as dollars. */
export function formatCents(cents) {
  return \`$\${Math.floor(cents / 100)}.\${cents % 100}\`;
}
`,
  'packages/money/index.test.js': `import assert from 'node:assert/strict';
import test from 'node:test';
import { formatCents } from './index.js';

test('writes dollars and cents', () => assert.equal(formatCents(1250), '$12.50'));
test('always writes two digits of cents', () => assert.equal(formatCents(1205), '$12.05'));
test('puts the sign first', () => assert.equal(formatCents(-250), '-$2.50'));
`,
  'packages/invoice/index.js': `import { formatCents } from '../money/index.js';

/** Adds up an invoice's lines, less a discount in percent, in whole cents. */
export function sumLines(lines, discount = 0) {
  return lines.reduce((sum, { cents }) => sum + cents, 0) * (1 - discount / 100);
}

export function formatTotal(lines, discount) {
  return \`Total: \${formatCents(sumLines(lines, discount))}\`;
}
`,
  'packages/invoice/index.test.js': `import assert from 'node:assert/strict';
import test from 'node:test';
import { formatTotal, sumLines } from './index.js';

const lines = [{ cents: 335, quantity: 3 }];

test('counts each unit', () => assert.equal(sumLines(lines), 1005));
test('rounds a discounted total to the nearest cent', () => assert.equal(sumLines(lines, 15), 854));
test('writes the total (needs the money package too)', () => assert.equal(formatTotal(lines), 'Total: $10.05'));
`,
};

const workspace = mkdtempSync(join(tmpdir(), 'monorepo-'));
const git = (...args: string[]): string => execFileSync('git', args, { cwd: workspace, encoding: 'utf8' }).trim();
for (const [path, text] of Object.entries(FILES)) {
  mkdirSync(dirname(join(workspace, path)), { recursive: true });
  writeFileSync(join(workspace, path), text);
}
git('init', '--initial-branch=main');
git('config', 'user.name', 'Example');
git('config', 'user.email', 'example@example.com');
git('add', '--all');
git('commit', '--message', 'Add the money and invoice packages');

const agent = new Agent({
  tools: [...defaultTools(), delegateTool(), taskTool()],
  constraints: ['Never change a test.'],
  agentTypes: {
    fixer: { description: 'Fixes one package.', isolation: 'worktree', tools: defaultTools() },
    reviewer: {
      description: 'Reads a change and judges it. It cannot run or edit anything, so tell it which files to read.',
      tools: ['file_viewer', 'grep', 'glob'],
      returns: z.object({ verdict: z.enum(['approve', 'reject']), reasons: z.array(z.string()) }),
    },
  },
});

const conversation = new Conversation({
  agent,
  workspace,
  limits: { calls: 80 },
  approve: () => process.argv.includes('--yes') || undefined,
});
conversation.send(
  '`npm test` fails in packages/money and packages/invoice. Give each package to a fixer, both in the background. ' +
    'Have a reviewer read the two changes in their worktrees, and send back whatever it rejects. Then merge the ' +
    'branches into main, run `npm test`, and say what changed.',
);

const running = conversation.stream();
for await (const event of running) {
  if (event.type === 'tool.ended')
    console.error(`${event.boundaryId} ${event.tool} ${JSON.stringify(event.input).slice(0, 100)}`);
  if (event.type === 'boundary.ended')
    console.error(`${event.boundaryId} is ${event.outcome.status}`, ...(event.worktree?.files ?? []));
}
const reply = await running.result;
await conversation.close();
console.log(reply.output ?? `No reply: ${reply.cause?.message}`);
console.log(`The repository is in ${workspace}`);
if (reply.status !== 'complete') process.exitCode = 1;
