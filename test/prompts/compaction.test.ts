import { expect, it } from 'vitest';
import { estimateTokens } from '../../src/boundary/tokens.ts';
import { resume, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { calling, httpError } from '../runtime/agents.ts';
import { tool } from '../runtime/conversations.ts';
import { cutAfter, eventsIn } from '../runtime/journals.ts';
import { diligent } from '../support/diligent.ts';
import { customJob, isolated, RULES } from '../support/jobs.ts';

const PAGES = 8;
const TASK = 'Read every page of {item}.  Keep "1½" as it is.';

const textOf = ({ system, messages }) => [system, ...messages.map(({ text }) => text)].join('\n');
const pageOf = (filler) =>
  tool('page', ({ n }) => `Page ${n}. ${filler.repeat(30_000 / filler.length)}`, { readOnly: true });

/** A worker that reads page after page, under a root with a large window. */
function readingJob({ filler = 'lorem ipsum ', contextTokens = 4000, refuse = () => false } = {}) {
  const reader = scriptedModel(
    (call) => {
      if (refuse(call)) throw httpError(400, 'The prompt is too long');
      const n = Math.max(0, ...[...textOf(call).matchAll(/Page (\d+)\./g)].map(([, read]) => Number(read))) + 1;
      return n <= PAGES ? calling('page', { n }) : diligent(call);
    },
    { name: 'small' },
  );
  const job = customJob({ model: scriptedModel(diligent), scope: ['Acme'] });
  job.worker = { ...job.worker, task: TASK, model: reader, contextTokens, tools: [pageOf(filler)] };
  return { job, reader };
}

it.each(['lorem ipsum ', '任天堂の決算。'])(
  'compacts a child for its own 4,000 tokens, with its brief and constraints word for word (case 9): %s',
  async (filler) => {
    const [{ job, reader }, options] = [readingJob({ filler }), isolated()];
    expect(await run(job, options)).toMatchObject({ status: 'complete' });
    expect(reader.calls).toHaveLength(PAGES + 1);
    const compacted = eventsIn(options.home).filter((event) => event.compacted);
    expect(new Set(compacted.map(({ boundaryId }) => boundaryId))).toEqual(new Set(['root>acme']));

    for (const call of reader.calls) {
      // A quarter of the window is for the reply.
      expect(estimateTokens(textOf(call))).toBeLessThan(3000);
      expect(call.messages[0]).toEqual(reader.calls[0].messages[0]);
      for (const rule of RULES) expect(call.system).toContain(rule);
      for (const { role, text } of call.messages) if (role === 'tool') expect(text).toMatch(/\[cut: .*read_result/);
    }
    expect(reader.calls[0].brief.task).toBe(TASK.replace('{item}', 'Acme'));
    expect(textOf(reader.calls.at(-1))).toContain('Earlier turns were compacted');
  },
);

it("compacts when the provider's window turns out smaller than the one that was stated", async () => {
  const { job } = readingJob({ contextTokens: 16_000, refuse: (call) => estimateTokens(textOf(call)) > 6000 });
  expect(await run(job, isolated())).toMatchObject({ status: 'complete' });
});

it('resumes a compacted agent where it was', async () => {
  const [{ job, reader }, options] = [readingJob(), isolated()];
  await run(job, options);
  const events = eventsIn(options.home);
  const at = events.findIndex((event) => event.compacted);
  const resumed = await resume(undefined, { home: cutAfter(options.home, at + 1), env: {}, job });
  expect(resumed).toMatchObject({ status: 'complete', usage: { calls: PAGES + 2 } });
  expect(reader.calls.slice(PAGES + 1)).toHaveLength(PAGES + 1 - events[at].turn);
});
