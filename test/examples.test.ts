import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, inject, it } from 'vitest';
import { parse } from 'yaml';
import { validateJob } from '../src/job/validate.ts';
import { command, inBackground } from './support/background.ts';
import { cli, startNode } from './support/cli.ts';
import { delegate, diligent, passagesOf, seenBy, spawn } from './support/diligent.ts';
import { folder } from './support/folder.ts';
import { git } from './support/repository.ts';
import { modelServer } from './support/server.ts';

/** Runs a TypeScript program as a user would, in a folder that has the built package installed. */
async function runProgram(file, { files, respond, env, flags = [] } = {}) {
  const cwd = folder({ 'package.json': '{"type": "module"}', ...files });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(inject('built'), join(cwd, 'node_modules/brieftree'));
  symlinkSync(resolve('node_modules/zod'), join(cwd, 'node_modules/zod'));
  await cli(['init'], { cwd });
  const server = await modelServer(respond);
  const args = [resolve('node_modules/tsx/dist/cli.mjs'), file, ...flags];
  return { server, ...(await startNode(args, { cwd, env: { ...server.env, ...env } }).ended) };
}

const example = (name) => join(inject('built'), 'examples', name);

describe('the docs', () => {
  const pages = [
    'README.md',
    ...readdirSync('docs')
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ];
  const blocksOf = (language) =>
    pages.flatMap((page) =>
      [...readFileSync(page, 'utf8').matchAll(new RegExp(`^\`\`\`${language}\\n([\\s\\S]*?)^\`\`\``, 'gm'))].map(
        ([, code], i) => [`${page}, block ${i + 1}`, code],
      ),
    );

  it.each(blocksOf('ts'))('have a program that runs in %s', async (_, code) => {
    expect(await runProgram('main.ts', { files: { 'main.ts': code } })).toMatchObject({ status: 0 });
  });

  it.each(blocksOf('yaml').filter(([, code]) => !/^(on|jobs):/m.test(code)))(
    'have a job, or a part of one, in %s',
    (_, code) => {
      expect(() => validateJob({ name: 'n', task: 't', ...parse(code) })).not.toThrow();
    },
  );

  it.each(pages)('link only to files that exist, in %s', (page) => {
    const links = [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, link]) => link);
    expect(links.filter((link) => !existsSync(resolve(page, '..', link)))).toEqual([]);
  });

  it.each(pages)('link only to headings that exist, in %s', (page) => {
    const anchorsOf = (file) =>
      [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
        heading
          .toLowerCase()
          .replaceAll(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    const links = [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)\)/g)];
    const broken = links.filter(
      ([, file, anchor]) => !anchorsOf(file ? resolve(page, '..', file) : page).includes(anchor),
    );
    expect(broken.map(([link]) => link)).toEqual([]);
  });

  it("are all in the README's index", () => {
    const [, index] = readFileSync('README.md', 'utf8').split('\n## Manual\n');
    expect(pages.filter((page) => page !== 'README.md' && !index.includes(`(${page})`))).toEqual([]);
  });
});

describe('the examples', () => {
  it('plan a London trip over two messages', async () => {
    const root = [
      spawn(['lodging', 'activities']),
      delegate({ lodging: 'Hotels.', activities: 'Sights.' }),
      'The plan.',
      delegate({ lodging: 'Covent Garden?' }),
      'It is central.',
    ];
    const respond = ({ brief, turn }) => (brief.boundaryId === 'root' ? root[turn - 1] : 'Found.');
    expect(await runProgram(example('london.ts'), { respond })).toMatchObject({
      status: 0,
      stdout: 'The plan.\n\nIt is central.\n\n',
      stderr: expect.stringContaining('root>lodging#2 is accepted'),
    });
  });

  it('mend two modules in one workspace', async () => {
    const call = (tool, input) => ({ calls: [{ tool, input }] });
    const mend = (path, old_str, new_str) => [
      call('file_editor', { command: 'view', path }),
      call('file_editor', { command: 'str_replace', path, old_str, new_str }),
      'Mended.',
    ];
    const script = {
      root: [spawn(['mean', 'slug']), delegate({ mean: 'Mend it.', slug: 'Mend it.' }), 'Both are mended.'],
      'root>mean': mend('mean.mjs', '(xs.length - 1)', 'xs.length'),
      'root>slug': mend('slug.mjs', 'replace(', 'replaceAll('),
    };
    const { stdout } = await runProgram(example('coding.ts'), {
      respond: ({ brief, turn }) => script[brief.boundaryId][turn - 1],
      env: { TMPDIR: folder() },
    });
    expect((await startNode(['--test'], { cwd: /work is in (.*)/.exec(stdout)[1] }).ended).stdout).toMatch(
      /pass 2\n.*fail 0/,
    );
  });

  it('fix two packages in worktrees, have them reviewed, and merge them', async () => {
    const call = (tool, input) => ({ calls: [{ tool, input }] });
    const listed = (asked, label) => seenBy(asked).match(new RegExp(`(?<=^${label}: ).*`, 'gm'));
    const fix = (name, edit) => [call('terminal', { command: `sed -i '${edit}' packages/${name}/index.js` }), 'Fixed.'];
    const script = {
      root: [
        inBackground(['money', 'invoice'], { agent_types: ['fixer', 'fixer'] }),
        command('wait'),
        (asked) => call('task', { subagent_type: 'reviewer', prompt: listed(asked, 'Worktree')[0] }),
        (asked) => call('terminal', { command: `git merge --no-edit ${listed(asked, 'Branch').join(' ')}` }),
        'Merged.',
      ],
      'root>money': fix('money', 's|return .*|return (cents < 0 ? "-$" : "$") + (Math.abs(cents) / 100).toFixed(2);|'),
      'root>invoice': fix(
        'invoice',
        's|{ cents }) => sum + cents|l) => sum + l.cents * l.quantity|; s|return \\(lines.*\\);|return Math.round(\\1);|',
      ),
      'root>reviewer-1': [
        ({ brief }) => call('file_viewer', { path: `${brief.task}/packages/money/index.js` }),
        { returns: { verdict: 'approve', reasons: [] } },
      ],
    };
    const respond = (asked) => {
      const turn = script[asked.brief.boundaryId][asked.turn - 1];
      return typeof turn === 'function' ? turn(asked) : turn;
    };
    const options = { respond, env: { TMPDIR: folder() }, flags: ['--yes'] };
    const { status, stdout, server } = await runProgram(example('monorepo-fix.ts'), options);
    const cwd = /repository is in (.*)/.exec(stdout)[1];
    const reviewing = server.calls.findLast(({ brief }) => brief.boundaryId === 'root>reviewer-1');
    expect(reviewing.tools).toEqual(['file_viewer', 'grep', 'glob', 'read_result', 'finish']);
    expect(seenBy(reviewing)).toContain('function formatCents');
    expect([status, git(cwd, 'branch', '--no-merged'), git(cwd, 'status', '--porcelain')]).toEqual([0, '', '']);
    const tests = ['money', 'invoice'].map((name) => `packages/${name}/index.test.js`);
    expect((await startNode(['--test', ...tests], { cwd }).ended).stdout).toMatch(/pass 6\n.*fail 0/);
  });

  it("give one run's cells to the next as its scope", async () => {
    const { status, stdout, server } = await runProgram(example('steps.ts'));
    const [first, second] = stdout.split('\n\n# ');
    const large = [...first.matchAll(/^(\w+): found, \$(?:[2-9]\d\d(?:\.\d)? million|[\d.]+ billion)/gm)].map(
      ([, item]) => item,
    );
    expect([status, large.includes('Corveil'), large.length < 6, second.includes('large-rivals')]).toEqual([
      0,
      true,
      true,
      true,
    ]);
    expect(server.calls.flatMap(({ brief }) => (brief.boundaryId === 'root' ? [brief.scope] : []))).toEqual([large]);
  });

  it('check claims under a custom contract against the pages that were fetched', async () => {
    const respond = (call) => {
      const { boundaryId, task, scope } = call.brief;
      if (!call.tools.includes('fetch')) return diligent(call);
      if (call.turn === 1) return { calls: task.match(/http:\S+/g).map((url) => ({ tool: 'fetch', input: { url } })) };
      const claims = passagesOf(call).flatMap(({ source, text }) => {
        const [price, date] = [/\$\d+/.exec(text), /December \d+, 2026/.exec(text)];
        return price && date && !source.endsWith('filing')
          ? {
              statement: `The Team plan costs ${price[0]}.`,
              source_url: source,
              as_of: new Date(`${date[0]} UTC`).toISOString().slice(0, 10),
            }
          : [];
      });
      return {
        returns: {
          boundary_id: boundaryId,
          companies: [{ name: scope[0], positioning: 'Steady.', claims }],
          unresolved: [],
        },
      };
    };
    const { status, stdout } = await runProgram(example('fetched-claims/run.ts'), { respond });
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /Marlowe: The Team plan costs \$64\. .*Found in source: <http:\/\/127\.0\.0\.1:\d+\/Marlowe\/pricing>/,
    );
    expect(stdout).toMatch(/Corveil: a claim was refused: .*press release/);
    expect(stdout).not.toContain('$35');
  });
});
