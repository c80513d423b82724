import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { verifyClaims } from '../src/claims/verify.ts';
import type { Tally } from './checker.ts';
import { seeded } from './data.ts';

/** A labelled line for `verify`. Its other keys are passed on as they are. */
interface Labelled {
  source: string;
  label?: boolean;
  kind?: string;
  expect?: string;
}

interface Options {
  /** How many lines are drawn, by a fixed seed. Default: all of them. */
  sample?: number;
  review?: NonNullable<Parameters<typeof verifyClaims>[1]>['review'];
  getGroup?(line: Labelled): string;
}

/** Counts, for each kind of line in a file, how many claims are found. The checker and the reviewer see no label. */
export async function measureClaims(
  file: string,
  { sample, review, getGroup }: Options = {},
): Promise<Map<string, Tally>> {
  const all = (await readFile(file, 'utf8'))
    .trim()
    .split('\n')
    .map((line): Labelled => JSON.parse(line));
  const lines = sample === undefined ? all : draw(all, sample);
  const folder = await mkdtemp(join(tmpdir(), 'brieftree-eval-'));
  try {
    const claims = lines.map(({ label: _label, kind: _kind, expect: _expect, source, ...claim }) => ({
      ...claim,
      source: join(dirname(file), source),
    }));
    await writeFile(join(folder, 'claims.jsonl'), claims.map((claim) => JSON.stringify(claim)).join('\n'));
    const results = await verifyClaims(join(folder, 'claims.jsonl'), { review });
    const tallies = new Map<string, Tally>();
    for (const [i, line] of lines.entries()) {
      const group = getGroup?.(line) ?? line.expect ?? line.kind ?? '';
      const { statements = 0, accepted = 0 } = tallies.get(group) ?? {};
      tallies.set(group, { statements: statements + 1, accepted: accepted + Number(results[i]?.supported) });
    }
    return tallies;
  } finally {
    await rm(folder, { recursive: true });
  }
}

function draw(lines: Labelled[], count: number): Labelled[] {
  const pick = seeded(1);
  const drawn = new Set<Labelled>();
  while (drawn.size < Math.min(count, lines.length)) drawn.add(pick(lines));
  return lines.filter((line) => drawn.has(line));
}
