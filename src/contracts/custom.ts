import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { CustomContract } from '../boundary/contract.ts';
import { checkCoverage, inferAnsweredItems } from '../boundary/coverage.ts';
import type { Json, JsonObject } from '../boundary/json.ts';
import { redactQuotedFigures } from '../claims/check-sentence.ts';
import { indexClaims } from '../journal/results.ts';
import { compileSchema, runStandardValidator } from '../schema/validator.ts';
import { getExpectedCoverage, listChildClaimIds } from './child-results.ts';
import type { CheckResult, ContractKind, ReturnContext } from './contract-kind.ts';
import { checkCustomClaims } from './custom-claims.ts';
import { buildCustomGrammar } from './grammar/custom.ts';
import { mergeEarlierRefusals } from './refusals.ts';
import { describeDoubt, redactUnresolved } from './unresolved.ts';

const INSTRUCTIONS = `If your brief has a scope, answer each of its items once, and nothing outside it. Put what you could not establish in unresolved, as \
"ITEM: reason", and never invent it. If you have results from children, cover exactly the items that they answered.`;

const CLAIM_INSTRUCTIONS =
  "Code checks each claim against the source that it names. Copy a child's claim unchanged, or leave it out.";

/** A contract in the user's own schema. */
export const custom: ContractKind<CustomContract> = {
  instructions: ({ claims }) => (claims ? `${INSTRUCTIONS} ${CLAIM_INSTRUCTIONS}` : INSTRUCTIONS),
  schema: ({ schema }) => schema,
  check: checkCustom,
  grammar: (contract, { brief }) => buildCustomGrammar(brief, contract),
};

async function checkCustom(returned: ReturnContext, contract: CustomContract): Promise<CheckResult> {
  const value = returned.value as JsonObject;
  const { boundaryId } = returned.task.brief;
  const unresolved = Array.isArray(value.unresolved) ? value.unresolved.map(String) : [];
  const coverage = contract.covers
    ? checkCoverage({ value, covers: contract.covers, unresolved }, getExpectedCoverage(returned))
    : { answered: inferAnsweredItems(getExpectedCoverage(returned)), faults: [] };

  const checks: CheckResult['checks'] = [];
  if ('boundary_id' in value) {
    const fault = `boundary_id: must be "${boundaryId}", as in your brief, got ${JSON.stringify(value.boundary_id)}.`;
    checks.push({ name: 'boundary_id', faults: value.boundary_id === boundaryId ? [] : [fault] });
  }
  if (returned.validator) checks.push({ name: 'validator', faults: await runValidator(returned.validator, value) });
  if (contract.covers) checks.push({ name: 'coverage', faults: coverage.faults });
  if (checks.some(({ faults }) => faults.length > 0)) return { checks };

  const { answered } = coverage;
  if (!contract.claims)
    return {
      checks,
      checked: { value, answered, unresolved, claims: [], kept: listChildClaimIds(returned), refused: [] },
    };

  const { checker, ...found } = await checkCustomClaims(returned, { claims: contract.claims, covers: contract.covers });
  const { refusals, toReview } = checker;
  const [claims, doubted] = [[...checker.found.values()], [...checker.doubted.values()]];
  checks.push(...refusals.toChecks(returned));
  const outcome = { checks, toReview, warnings: refusals.warnings };
  const gaps = [
    ...refusals.all.map(
      ({ item, reason }) => `${item ?? boundaryId}: a claim was refused: ${redactQuotedFigures(reason)}`,
    ),
    ...doubted.map((claim) => `${claim.item ?? boundaryId}: ${describeDoubt(claim)}`),
  ];
  // Without the claims that did not pass, the return must still be valid: the schema may ask for at least one.
  const faults =
    gaps.length > 0
      ? [
          ...(await compileSchema(contract.schema))(found.value),
          ...(await runValidator(returned.validator, found.value)),
        ]
      : [];
  if (faults.length > 0) {
    const isSentBack = checks.some((check) => check.faults.length > 0);
    return isSentBack ? outcome : { ...outcome, checks: [...checks, { name: 'schema', faults: [...gaps, ...faults] }] };
  }

  const said = redactUnresolved(returned, unresolved, [...claims, ...indexClaims(returned.below).values()]);
  const refused = mergeEarlierRefusals(returned, refusals.all);
  const held = doubted.length > 0 && { doubted };
  return { ...outcome, checked: { ...found, claims, ...held, answered, unresolved: [...said, ...gaps], refused } };
}

export async function runValidator(validator: StandardSchemaV1 | undefined, value: Json): Promise<string[]> {
  if (!validator) return [];
  const result = await runStandardValidator(validator, structuredClone(value));
  return 'faults' in result ? result.faults : [];
}
