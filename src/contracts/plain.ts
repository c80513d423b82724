import { objectSchema } from '../schema/builders.ts';
import { listChildClaimIds } from './child-results.ts';
import type { CheckResult, ContractKind, ReturnContext } from './contract-kind.ts';

const SCHEMA = objectSchema({ message: { type: 'string', description: 'Your whole answer.' } });

/** The contract of a conversation and of a sub-agent without a type: any reply that is not empty. */
export const plain: ContractKind = {
  instructions: () => 'Do the task, then give your whole answer. Its reader sees nothing else of your work.',
  schema: () => SCHEMA,
  check: checkPlain,
};

/** An accepted plain reply answers its whole scope, and passes on every claim that its children handed up. */
function checkPlain(returned: ReturnContext): CheckResult {
  const checked = { value: returned.value, answered: returned.task.brief.scope, kept: listChildClaimIds(returned) };
  return { checks: [{ name: 'reply', faults: [] }], checked: { ...checked, unresolved: [], claims: [], refused: [] } };
}
