import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from '../src/index.ts';
import { type ScriptedCall, type ScriptedReply, scriptedModel } from '../src/testing.ts';
import { countriesIn, POPULATION_QUESTION } from './data.ts';

export interface SharedFolder {
  workers: number;
  /** Workers whose first message has their own country's population. */
  shown: number;
  /** How many of them gave it, and had it accepted. */
  accepted: number;
  /** Workers whose first message has it when nothing is shown whole, so that only the search finds it. */
  found: number;
  /** Workers that searched for the next country's population, and gave it as their own. */
  wrong: number;
  /** How many of those claims were accepted. */
  passed: number;
}

type Country = Awaited<ReturnType<typeof countriesIn>>[number];
type Worker = (call: ScriptedCall, own: Country, next: Country) => ScriptedReply;

/** Gives every country the whole folder, in which the files are named by code. No aliases are given. */
export async function measureSharedFolder(dataDir: string): Promise<SharedFolder> {
  const countries = await countriesIn(dataDir);
  const giveOwn = async (readingTokens?: number): Promise<{ shown: number; accepted: number }> => {
    let shown = 0;
    const accepted = await runWorkers(countries, { dataDir, readingTokens }, (call, own) => {
      if (call.turn === 1 && findPassage(call, own)) shown++;
      return givePopulation(call, own);
    });
    return { shown, accepted };
  };
  let wrong = 0;
  const passed = await runWorkers(countries, { dataDir }, (call, _own, next) => {
    const input = { query: 'total population', source: nameFile(next) };
    if (call.turn === 1) return { calls: [{ tool: 'search', input }] };
    if (call.turn === 2 && findPassage(call, next)) wrong++;
    return givePopulation(call, next);
  });
  return { workers: countries.length, ...(await giveOwn()), found: (await giveOwn(0)).shown, wrong, passed };
}

function givePopulation(call: ScriptedCall, country: Country): ScriptedReply {
  const passage = findPassage(call, country);
  if (!passage) return { returns: { claims: [], unresolved: ['population: not found'], summary: 'Read.' } };
  const statement = `The total population is ${country.population.toLocaleString('en')}.`;
  const claim = { question: 'population', passage, statement, value: country.population, unit: null, asOf: null };
  return { returns: { claims: [claim], unresolved: [], summary: 'Read.' } };
}

/** Returns how many claims were accepted. */
async function runWorkers(
  countries: Country[],
  { dataDir, readingTokens }: { dataDir: string; readingTokens?: number },
  work: Worker,
): Promise<number> {
  const model = scriptedModel((call) => {
    if (call.brief.boundaryId === 'root')
      return { returns: { paragraphs: [[{ cites: [], text: 'Done.' }]], unresolved: [] } };
    const at = countries.findIndex(({ item }) => item === call.brief.scope[0]);
    return work(call, countries[at] as Country, countries[(at + 1) % countries.length] as Country);
  });
  const job = {
    name: 'populations',
    task: 'Summarise the populations.',
    scope: countries.map(({ item }) => item),
    questions: { population: POPULATION_QUESTION },
    sources: 'factbook',
    baseDir: dataDir,
    readingTokens,
  };
  const home = await mkdtemp(join(tmpdir(), 'brieftree-eval-'));
  try {
    return (await run(job, { model, home, env: {} })).claims.length;
  } finally {
    await rm(home, { recursive: true });
  }
}

/** The id of the passage that the worker has seen of this country's file, with its population. */
function findPassage({ messages }: ScriptedCall, country: Country): string | undefined {
  const seen = messages.map(({ text }) => text).join('\n');
  const passages = [...seen.matchAll(/<passage id="(\w+)" source="([^"]*)"[^>]*>(.*?)<\/passage>/gs)];
  const figure = country.population.toLocaleString('en');
  return passages.find(([, , source, text]) => source?.endsWith(nameFile(country)) && text?.includes(figure))?.[1];
}

function nameFile({ path }: Country): string {
  return path.split(/[\\/]/).slice(-2).join('/');
}
