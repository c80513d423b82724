import { z } from 'zod';
import type { JsonObject } from '../boundary/json.ts';
import { jobDefinition } from './definition.ts';

/** The JSON Schema of a job file, for completion and help in editors. */
export function buildEditorSchema(): JsonObject {
  const schema = z.toJSONSchema(jobDefinition, { target: 'draft-7', io: 'input', unrepresentable: 'any' });
  return JSON.parse(JSON.stringify({ title: 'brieftree job', ...schema }, simplifyForEditors));
}

function simplifyForEditors(key: string, value: unknown): unknown {
  // A branch that only code can take is written as {}, which would allow anything.
  if (key === 'anyOf' && Array.isArray(value)) return value.filter((branch) => Object.keys(branch).length > 0);
  if (key === 'additionalProperties' && JSON.stringify(value) === '{"not":{}}') return false;
  return key === 'propertyNames' || value === Number.MAX_SAFE_INTEGER ? undefined : value;
}
