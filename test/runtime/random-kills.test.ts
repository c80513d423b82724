import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { expect, inject, it } from 'vitest';
import { createRandom } from '../../eval/cap/random.ts';
import { checkBackgroundEvents, followUpAtRandom, inBackground, listRepeatedResults } from '../support/background.ts';
import { startNode } from '../support/cli.ts';
import { seenBy } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { modelServer } from '../support/server.ts';
import { calling, repliesIn } from './agents.ts';
import { eventsIn } from './journals.ts';

const SEEDS = Array.from({ length: Number(process.env.KILL_SEEDS ?? 2) }, (_, i) => i + 1);
const KILLS = 4;
const IDS = ['a', 'b', 'c'];

/** Starts or resumes the run, and kills its own process at the event whose number it is given. */
const program = () => `
  import { appendFileSync } from 'node:fs';
  import { defineTool, resume, run } from '${pathToFileURL(join(inject('built'), 'dist/index.js'))}';
  const write = ({ line }) => (appendFileSync('notes.txt', line + '\\n'), 'Noted.');
  const note = defineTool({ name: 'note', description: 'Notes.', input: { type: 'object' }, run: write });
  const hooks = {
    beforeTool: ({ input }) => (input.line.endsWith(' 1') ? { deny: 'No.' } : { input: { line: input.line + ' seen' } }),
    beforeDelegate: () => ({ constraints: ['Made by process ' + process.pid] }),
  };
  const job = { name: 'killed', task: 'Go.', root: { tools: [note, 'delegate'] }, hooks, limits: { agents: 50 } };
  let [isFirst, left] = [process.argv[2] === '0', Number(process.argv[3])];
  const onEvent = ({ type }) => type !== 'warning' && --left === 0 && process.kill(process.pid, 'SIGKILL');
  const { status } = await (isFirst ? run(job, { onEvent }) : resume(undefined, { job, onEvent }));
  console.log(status);`;

it.each(SEEDS)('background tasks and hooks outlast kill -9 at random, seed %i', { timeout: 600_000 }, async (seed) => {
  const random = createRandom(seed);
  async function respond(call) {
    const [replies, { boundaryId }] = [repliesIn(call), call.brief];
    await sleep(random.int(0, 40));
    if (replies > 3) return 'Done.';
    if (!['root', 'root>a'].includes(boundaryId)) return calling('note', { line: `${boundaryId} ${replies}` });
    return replies === 0 ? inBackground(IDS) : followUpAtRandom(IDS, random);
  }
  const { calls, env } = await modelServer(respond);
  const cwd = folder({ 'main.mjs': program(), 'notes.txt': '' });
  const start = (i, killAt) => startNode(['main.mjs', String(i), String(killAt)], { cwd, env }).ended;
  const killed = [];
  for (let i = 0; i < KILLS; i++) killed.push((await start(i, random.int(5, 45))).stdout === '');
  expect(killed[0]).toBe(true);
  expect(await start(KILLS, 0)).toMatchObject({ status: 0, stdout: 'complete\n' });

  checkBackgroundEvents(eventsIn(join(cwd, '.brieftree')));
  expect(calls.flatMap(listRepeatedResults)).toEqual([]);
  const last = seenBy(calls.findLast(({ brief }) => brief.boundaryId === 'root'));
  expect(IDS.filter((id) => !last.includes(`<result id="${id}"`))).toEqual([]);
  const notes = readFileSync(join(cwd, 'notes.txt'), 'utf8').split('\n').slice(0, -1);
  expect(notes).toEqual([...new Set(notes)].filter((line) => / [023] seen$/.test(line)));
  expect(notes).not.toEqual([]);
});
