import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { CustomContract } from '../boundary/contract.ts';
import { getErrorMessage } from '../boundary/errors.ts';
import { isObject, type JsonObject } from '../boundary/json.ts';
import { type ClosedSchema, closeSchema } from '../schema/close.ts';
import { checkClaimsPath, checkCoversPath } from '../schema/contract-paths.ts';
import { checkAgainstMetaSchema, compileSchema, isStandardSchema, loadJsonSchema } from '../schema/validator.ts';
import { prefixFaults, type ReportFault } from './faults.ts';
import type { Returns, Role } from './job.ts';

export interface DeclaredContract {
  contract: CustomContract;
  validator?: StandardSchemaV1;
}

/** Builds the contract that a role declares with `returns`. Returns undefined if that is missing or invalid. */
export async function buildDeclaredContract(role: Role, report: ReportFault): Promise<DeclaredContract | undefined> {
  const { returns, covers, claims } = role;
  if (returns === undefined) {
    for (const key of ['covers', 'claims'] as const) {
      if (role[key] !== undefined)
        report([key], 'is a path into `returns`, which is missing. Add that, or remove this.');
    }
    return undefined;
  }
  const closed = await closeReturnSchema(returns, prefixFaults(report, 'returns'));
  if (!closed) return undefined;

  const { schema, addedUnresolved } = closed;
  const faults = {
    covers: covers && checkCoversPath(schema, covers),
    claims: claims && checkClaimsPath(schema, claims),
  };
  for (const [key, fault] of Object.entries(faults)) if (fault) report([key], fault);

  const contract: CustomContract = { kind: 'custom', schema, ...(covers && { covers }), ...(claims && { claims }) };
  if (!isStandardSchema(returns)) return { contract };
  return { contract, validator: addedUnresolved ? wrapToAllowUnresolved(returns) : returns };
}

async function closeReturnSchema(returns: Returns, report: ReportFault): Promise<ClosedSchema | undefined> {
  try {
    const written = await loadJsonSchema(isStandardSchema(returns) ? returns : (returns as JsonObject));
    const closed = closeSchema(written);
    const invalid = await checkAgainstMetaSchema(written);
    const faults = invalid.length === 0 && 'message' in closed ? [closed] : invalid;
    for (const { path, message } of faults) report(path, message);
    if (faults.length > 0 || 'message' in closed) return undefined;
    await compileSchema(closed.schema);
    return closed;
  } catch (error) {
    report([], `cannot be used as a schema. ${getErrorMessage(error)}`);
    return undefined;
  }
}

/** Hides the added `unresolved` field from the user's validator, which would refuse it or drop it. */
function wrapToAllowUnresolved(schema: StandardSchemaV1): StandardSchemaV1 {
  const own = schema['~standard'];
  const validate = async (value: unknown): Promise<StandardSchemaV1.Result<unknown>> => {
    if (!isObject(value) || value.unresolved === undefined) return own.validate(value);
    const { unresolved, ...rest } = value;
    const result = await own.validate(rest);
    return result.issues || !isObject(result.value) ? result : { value: { ...result.value, unresolved } };
  };
  return { '~standard': { version: 1, vendor: own.vendor, validate } };
}
