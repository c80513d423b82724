import type { Contract } from '../boundary/contract.ts';
import type { Json, JsonObject } from '../boundary/json.ts';
import { compileSchema } from '../schema/validator.ts';
import { answer } from './answer.ts';
import type { CheckResult, ContractKind, GrammarRequest, ReturnContext } from './contract-kind.ts';
import { custom } from './custom.ts';
import { findings } from './findings.ts';
import { plain } from './plain.ts';
import { prose } from './prose.ts';
import { selection } from './selection.ts';

const KINDS: Record<Contract['kind'], ContractKind> = { findings, selection, prose, answer, custom, plain };

export function getInstructions(contract: Contract): string {
  return KINDS[contract.kind].instructions(contract);
}

/** The schema of a return. For a plain reply it is the input of `finish`. */
export function getReturnSchema(contract: Contract): JsonObject {
  return KINDS[contract.kind].schema(contract);
}

/** Builds the schema that constrains the embedded model. Its output is still checked like any other return. */
export function buildGrammar(request: GrammarRequest): JsonObject {
  const { contract } = request.brief;
  return KINDS[contract.kind].grammar?.(contract, request) ?? getReturnSchema(contract);
}

export function summarizeReturn(kind: Contract['kind'], value: Json): string {
  return KINDS[kind].summarize?.(value) ?? (typeof value === 'string' ? value : JSON.stringify(value));
}

/** Checks a return against its schema and then by its kind. The caller passes `schema`, so that it is compiled once. */
export async function checkReturn(returned: ReturnContext, schema: JsonObject): Promise<CheckResult> {
  const { contract } = returned.task.brief;
  const kind = KINDS[contract.kind];
  // A plain reply has already been reduced to text, so there is no object to check against a schema.
  if (contract.kind === 'plain') return kind.check(returned, contract);

  const value = kind.normalize?.(returned.value) ?? returned.value;
  const schemaCheck = { name: 'schema', faults: (await compileSchema(schema))(value) };
  if (schemaCheck.faults.length > 0) return { checks: [schemaCheck] };
  const result = await kind.check({ ...returned, value }, contract);
  return { ...result, checks: [schemaCheck, ...result.checks] };
}
