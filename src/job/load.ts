import { dirname, resolve } from 'node:path';
import { BrieftreeError } from '../boundary/errors.ts';
import { isObject } from '../boundary/json.ts';
import type { Path } from '../schema/close.ts';
import { type JobOrigin, ORIGIN } from './faults.ts';
import { readText } from './files.ts';
import type { Job } from './job.ts';

/** Reads a job from a YAML or JSON file. A fault names the file and the line, even if it is found when the job runs. */
export async function loadJob(file: string): Promise<Job> {
  const [text, { YamlFile }, form, { takesFlagOrNumber }] = await Promise.all([
    readText(resolve(file), file),
    import('./yaml.ts'),
    import('./validate.ts'),
    import('./scalar-types.ts'),
  ]);
  const yaml = new YamlFile(file, text);
  const values = yaml.read((path, typed, parsed) => {
    const isFlagOrNumber = typeof parsed === 'boolean' || typeof parsed === 'number';
    return isFlagOrNumber && takesFlagOrNumber(path) ? parsed : readScalar(path, typed, parsed);
  });
  if (!isObject(values)) {
    const fix = 'Run `brieftree init` for an example.';
    throw new BrieftreeError('bad-job', `${file}:1: A job file is a map with a name and a task. ${fix}`);
  }
  const { baseDir = '.' } = values;
  if (typeof baseDir === 'string') values.baseDir = resolve(dirname(file), baseDir);
  const origin: JobOrigin = { file, values: new Map(Object.entries(values)), findLine: (path) => yaml.findLine(path) };
  return form.validateJob({ ...values, [ORIGIN]: origin });
}

/** Keeps a value as the text that was typed (`NO`, `1.10`, `007`), except where the job takes numbers or any JSON. */
function readScalar(path: Path, typed: string, parsed: unknown): unknown {
  if (acceptsJsonValue(path)) return parsed instanceof Date ? typed : parsed;
  if (parsed !== null) return typed;
  if (typeof path.at(-1) === 'number') return typed;
  // A key with no value counts as left out, except where that would quietly change what runs.
  return path[0] === 'scope' && path[1] !== 'groupBy' ? null : undefined;
}

const ROLES = new Set<unknown>(['root', 'supervisor', 'worker']);
const JSON_KEYS = new Set<unknown>(['returns', 'estimate', 'maxOutputTokens', 'contextTokens']);

function acceptsJsonValue(path: Path): boolean {
  if (path[0] === 'limits' || path[0] === 'prices') return path.length > 1;
  if (path[0] === 'settings') return isJsonSetting(path[1]);
  if (path[0] === 'web') return path[1] === 'requestsPerSecond';
  if (path[0] !== 'agentTypes' && !ROLES.has(path[0])) return false;
  const [key, inner, field] = path.slice(path[0] === 'agentTypes' ? 2 : 1);
  if (key === 'settings') return isJsonSetting(inner);
  return JSON_KEYS.has(key) || (key === 'tools' && field === 'params');
}

function isJsonSetting(key: unknown): boolean {
  return key !== undefined && key !== 'headers' && key !== 'reasoning';
}
