import type { Sentence } from '../boundary/claim.ts';
import type { Json } from '../boundary/json.ts';
import { arraySchema, objectSchema, STRING_SCHEMA } from '../schema/builders.ts';
import type { CheckResult, ContractKind, ReturnContext } from './contract-kind.ts';
import { buildSelectionGrammar } from './grammar/parents.ts';
import { CITING_INSTRUCTIONS, SENTENCE_SCHEMA, SentenceChecker, UNRESOLVED_SCHEMA } from './sentences.ts';

export interface SelectionReturn {
  keep: string[];
  summary: Sentence[];
  unresolved: string[];
}

const INSTRUCTIONS = `Reconcile your children's results. Keep, by id, the claims that matter for the task, and sum them up in a few \
sentences. ${CITING_INSTRUCTIONS}`;

const SCHEMA = objectSchema({
  keep: arraySchema(STRING_SCHEMA, 'Ids of the claims to hand up.'),
  summary: arraySchema(SENTENCE_SCHEMA, 'A few sentences.'),
  unresolved: UNRESOLVED_SCHEMA,
});

/** A supervisor's contract: it chooses claims by id, and sums them up. */
export const selection: ContractKind = {
  instructions: () => INSTRUCTIONS,
  schema: () => SCHEMA,
  check: checkSelection,
  grammar: (_contract, { messages }) => buildSelectionGrammar(messages),
  summarize: summarizeSelection,
};

async function checkSelection(returned: ReturnContext): Promise<CheckResult> {
  const value = returned.value as unknown as SelectionReturn;
  const checker = new SentenceChecker(returned);
  for (const [i, id] of value.keep.entries()) await checker.keep(id.trim(), `keep[${i}]`);
  const summary = await checker.check(value.summary, 'summary');
  return checker.toResult({ keep: [...checker.kept], summary, unresolved: value.unresolved });
}

function summarizeSelection(value: Json): string {
  const withCitations = ({ text, cites }: Sentence): string => [text, ...cites.map((id) => `[${id}]`)].join(' ');
  return (value as unknown as SelectionReturn).summary.map(withCitations).join(' ');
}
