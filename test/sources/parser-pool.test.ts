import { expect, it } from 'vitest';
import { ParserPool } from '../../src/sources/parser-pool.ts';

const entry = new URL('./fixtures/faulty-parser.js', import.meta.url);
const named = (fileName) => ({ fileName, bytes: new Uint8Array(1) });

it.each([
  ['loops', 2, /more than 2 seconds/],
  ['waits', 2, /more than 2 seconds/],
  ['exits', 2, /more than 2 seconds/],
  ['crashes', 60, /not valid JSON/],
  ['grows', 60, /more than 32 MB of memory/],
])('loses one file to a thread that %s, and none of those that wait behind it', async (fault, seconds, message) => {
  const pool = new ParserPool({ entry, threads: 1, seconds, megabytes: 32 });
  const results = await Promise.allSettled(['a', fault, 'b', 'c'].map((name) => pool.parse(named(name))));
  expect(results.map(({ value, reason }) => value ?? reason.message)).toEqual([
    'a',
    expect.stringMatching(message),
    'b',
    'c',
  ]);
});

it('does not count the wait for OCR against the time limit', async () => {
  expect(await new ParserPool({ entry, seconds: 2 }).parse(named('recognizes'))).toBe('recognizes');
});

it('stops a thread when its run is cancelled, and goes on with the files of another', async () => {
  const [pool, cancel] = [new ParserPool({ entry, threads: 1 }), new AbortController()];
  await pool.parse(named('first'));
  const parsing = [pool.parse(named('loops'), cancel.signal), pool.parse(named('other'))];
  setTimeout(() => cancel.abort('cancelled'), 50);
  expect(await Promise.allSettled(parsing)).toMatchObject([{ reason: 'cancelled' }, { value: 'other' }]);
});

it('fails each file, and waits for nothing, if no thread can start', async () => {
  const pool = new ParserPool({ entry: new URL('./missing.js', entry), threads: 1 });
  const results = await Promise.allSettled(['a', 'b'].map((name) => pool.parse(named(name))));
  expect(results).toMatchObject(
    Array(2).fill({ reason: { message: expect.stringContaining('no thread could be started') } }),
  );
});
