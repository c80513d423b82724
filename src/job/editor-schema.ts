import { z } from 'zod';
import type { JsonObject } from '../boundary/json.ts';
import { jobDefinition } from './definition.ts';

/** Builds the JSON Schema of a job file, which editors use for completion and help. */
export function buildEditorSchema(): JsonObject {
  const schema = z.toJSONSchema(jobDefinition, { target: 'draft-7', io: 'input', unrepresentable: 'any' });
  delete schema.properties?.hooks; // A job file cannot hold functions.
  return JSON.parse(JSON.stringify({ title: 'brieftree job', ...schema }, simplifyForEditors));
}

function simplifyForEditors(key: string, value: unknown): unknown {
  // Zod writes a code-only branch as {}, which would allow any value.
  if (key === 'anyOf' && Array.isArray(value)) return value.filter((branch) => Object.keys(branch).length > 0);
  if (key === 'additionalProperties' && JSON.stringify(value) === '{"not":{}}') return false;
  return key === 'propertyNames' || value === Number.MAX_SAFE_INTEGER ? undefined : value;
}
