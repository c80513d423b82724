import type { Sentence } from '../boundary/claim.ts';
import { arraySchema, objectSchema } from '../schema/builders.ts';
import type { CheckResult, ContractKind, ReturnContext } from './contract-kind.ts';
import { buildProseGrammar } from './grammar/parents.ts';
import { CITING_INSTRUCTIONS, SENTENCE_SCHEMA, SentenceChecker, UNRESOLVED_SCHEMA } from './sentences.ts';

export interface ProseReturn {
  paragraphs: Sentence[][];
  unresolved: string[];
}

const INSTRUCTIONS = `Write up the results for a busy reader, leading with what matters most. Compare the items and draw conclusions. Code adds the table, the sources and \
what is unresolved, so do not list them. ${CITING_INSTRUCTIONS}`;

const SCHEMA = objectSchema({
  paragraphs: { ...arraySchema(arraySchema(SENTENCE_SCHEMA, 'One paragraph.'), 'The write-up.'), minItems: 1 },
  unresolved: UNRESOLVED_SCHEMA,
});

/** The root's contract: a write-up in which each sentence cites the claims that it rests on. */
export const prose: ContractKind = {
  instructions: () => INSTRUCTIONS,
  schema: () => SCHEMA,
  check: checkProse,
  grammar: (_contract, request) => buildProseGrammar(request),
};

async function checkProse(returned: ReturnContext): Promise<CheckResult> {
  const value = returned.value as unknown as ProseReturn;
  if (value.paragraphs.flat().every(({ text }) => text.trim() === '')) {
    return { checks: [{ name: 'reply', faults: ['paragraphs: the write-up is empty.'] }] };
  }
  const checker = new SentenceChecker(returned);
  const paragraphs: Sentence[][] = [];
  for (const [i, paragraph] of value.paragraphs.entries())
    paragraphs.push(await checker.check(paragraph, `paragraphs[${i}]`, { isReviewed: true }));
  return checker.toResult({ paragraphs: paragraphs.filter(({ length }) => length > 0), unresolved: value.unresolved });
}
