import { createHash } from 'node:crypto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Assertion } from '../src/boundary/claim.ts';
import { isObject, parseLoosely } from '../src/boundary/json.ts';
import { joinTextParts, type Message } from '../src/boundary/message.ts';
import type { Passage } from '../src/boundary/passage.ts';
import { disagree, readAmount } from '../src/claims/amount.ts';
import type { FindingsReturn } from '../src/contracts/findings.ts';
import { listCandidates } from '../src/contracts/grammar/candidates.ts';
import { type Job, loadJob, run } from '../src/index.ts';
import { withStore } from '../src/journal/open-store.ts';
import { readRows } from '../src/journal/rows.ts';
import { collectShownPassages, loadTranscript } from '../src/journal/transcripts.ts';
import { loadMessages } from '../src/prompts/messages.ts';
import { loadRun, type StoredRun } from '../src/report/stored-run.ts';
import { summariseRun } from '../src/report/summary.ts';
import { countriesIn, filingsIn, METRICS } from './data.ts';

export interface AnswerOptions {
  dataDir: string;
  jobsDir: string;
  model: string;
  /** How many countries are drawn. The draw is the same every time. */
  countries?: number;
}

export interface Truth {
  item: string;
  question: string;
  value: number;
}

export interface Score {
  /** Whose answers these are. */
  answers: 'checks on' | 'checks off' | 'first candidate' | 'random candidate';
  right: number;
  wrong: number;
  unresolved: number;
}

type AnswerRow = { job: string; shape: 'flat' | 'tree' } & Score;

/** Runs both jobs in both shapes. The runs stay in the store, so that a wrong answer can be looked into. */
export async function measureAnswers(options: AnswerOptions): Promise<AnswerRow[]> {
  const { dataDir, jobsDir, model, countries = 8 } = options;
  const filings = (await filingsIn(dataDir)).flatMap((filing) =>
    METRICS.map((question) => ({ item: filing.item, question, value: filing[question].value })),
  );
  const populations = (await countriesIn(dataDir)).map(({ item, population }) => {
    return { item, question: 'population', value: population };
  });

  const folder = await mkdtemp(join(tmpdir(), 'brieftree-eval-'));
  try {
    const from = join(folder, 'countries.csv');
    await writeFile(from, drawRows(await readFile(join(dataDir, 'countries.csv'), 'utf8'), countries));
    const everyCountry = await loadJob(join(jobsDir, 'countries.yaml'));
    const sample = { ...everyCountry, scope: { ...everyCountry.scope, from } } as Job;
    return [
      ...(await measureJob(await loadJob(join(jobsDir, 'filings.yaml')), filings, model)),
      ...(await measureJob(sample, populations, model)),
    ];
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** The header, and the rows with the lowest hashes. */
function drawRows(csv: string, count: number): string {
  const [header, ...rows] = csv.trim().split(/\r?\n/);
  const hashOf = (row: string): string => createHash('sha256').update(row).digest('hex');
  return [header, ...rows.toSorted((a, b) => (hashOf(a) < hashOf(b) ? -1 : 1)).slice(0, count)].join('\n');
}

async function measureJob(job: Job, truths: Truth[], model: string): Promise<AnswerRow[]> {
  const rows: AnswerRow[] = [];
  for (const shape of ['tree', 'flat'] as const) {
    const { runId } = await run(job, { model, flat: shape === 'flat' });
    const scores = await withStore({}, async (store) => scoreRun(await loadRun(store, runId), truths));
    rows.push(...scores.map((score) => ({ job: job.name, shape, ...score })));
  }
  return rows;
}

/**
 * "Checks off" is each worker's first return, as it was written. The two candidate rows need no model: they say how
 * much of an embedded model's score is its grammar's.
 */
export async function scoreRun(stored: StoredRun, truths: Truth[]): Promise<Score[]> {
  const { claims } = summariseRun(stored);
  const firstTurns = await loadFirstTurns(stored);
  const asked = truths.filter(({ item }) => stored.tree.result.scope.includes(item));
  const getTurn = ({ item }: Truth): FirstTurn => firstTurns.get(item) ?? { messages: [], passages: [] };
  const candidates = (truth: Truth): Assertion[] =>
    stored.setup.questions
      .filter(({ id }) => id === truth.question)
      .flatMap((question) => listCandidates(question, getTurn(truth).passages));

  const score = (answers: Score['answers'], answersTo: (truth: Truth) => Assertion[]): Score => {
    const given = asked.map((truth) => answersTo(truth).map((answer) => isRight(answer, truth)));
    const answered = given.filter(({ length }) => length > 0);
    const credit = (marks: boolean[]): number =>
      answers === 'random candidate' ? marks.filter(Boolean).length / marks.length : Number(marks.every(Boolean));
    const right = answered.reduce((sum, marks) => sum + credit(marks), 0);
    const tenths = (count: number): number => Number(count.toFixed(1));
    const unresolved = asked.length - answered.length;
    return { answers, right: tenths(right), wrong: tenths(answered.length - right), unresolved };
  };
  return [
    score('checks on', (truth) => claims.filter((one) => one.item === truth.item && one.question === truth.question)),
    score('checks off', (truth) =>
      claimsWritten(getTurn(truth).messages).filter(({ question }) => question === truth.question),
    ),
    score('first candidate', (truth) => candidates(truth).slice(0, 1)),
    score('random candidate', candidates),
  ];
}

/** The true amount, or an honest rounding of it. */
function isRight(answer: Assertion, { value }: Truth): boolean {
  return readAmount(answer) !== undefined && !disagree(answer, { statement: '', value });
}

interface FirstTurn {
  messages: Message[];
  passages: Passage[];
}

/** By item, a worker's messages up to its first return. */
async function loadFirstTurns({ store, blobs, record }: StoredRun): Promise<Map<string, FirstTurn>> {
  const turns = new Map<string, FirstTurn>();
  for await (const { event } of readRows(store, record.id)) {
    if (event.type !== 'return.checked') continue;
    const boundary = record.boundaries.get(event.boundaryId);
    const item = boundary?.agentType === 'worker' ? boundary.scope[0] : undefined;
    if (item === undefined || turns.has(item)) continue;
    const { entries } = await loadTranscript(blobs, event.transcript);
    const passages: Passage[] = [];
    for (const shown of await collectShownPassages(blobs, entries)) {
      passages.push(...(await blobs.get(shown.source)).passages.filter(({ id }) => shown.passages.includes(id)));
    }
    turns.set(item, { messages: await loadMessages(blobs, entries, record.id), passages });
  }
  return turns;
}

function claimsWritten(messages: Message[]): FindingsReturn['claims'] {
  const reply = messages.at(-1);
  const parsed = parseLoosely(reply?.role === 'assistant' ? joinTextParts(reply.parts) : '');
  const claims = 'value' in parsed && isObject(parsed.value) ? parsed.value.claims : undefined;
  const stated = Array.isArray(claims)
    ? claims.filter((one) => isObject(one) && typeof one.statement === 'string')
    : [];
  return stated as unknown as FindingsReturn['claims'];
}
