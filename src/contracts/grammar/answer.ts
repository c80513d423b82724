import type { Sentence } from '../../boundary/claim.ts';
import { getLabel, type Question } from '../../boundary/contract.ts';
import type { JsonObject } from '../../boundary/json.ts';
import { type Cell, isSettled } from '../../cells/cell.ts';
import { listRelatedColumns } from '../../cells/followed-run.ts';
import { measureWordOverlap } from '../../claims/wording.ts';
import { objectSchema } from '../../schema/builders.ts';
import type { GrammarRequest } from '../contract-kind.ts';
import { listCandidates } from './candidates.ts';
import { describeColumn } from './overview.ts';
import { constantObjectSchema, tupleSchema } from './schemas.ts';
import { parseEarlierClaims } from './shown.ts';

// A small model cannot write an answer. It chooses between what code says of a column and a line of each item's sources.

const MAX_ITEMS = 6;
const COMPARING =
  'which who company item one each highest lowest largest smallest biggest best worst most least higher lower compare';
const NO_ANSWER = 'No answer was found in the table or in the passages.';

export function buildAnswerGrammar({ brief, messages, answers, subjects }: GrammarRequest): JsonObject {
  const { questions = [], cells = [] } = answers ?? {};
  const { named = [], passagesByItem = [] } = subjects ?? {};
  const columns = listRelatedColumns(brief.task, questions);
  const fromTable = columns.flatMap((column) => {
    const asked = cells.filter(
      ({ item, question }) => question === column.id && (named.length === 0 || named.includes(item)),
    );
    const sentences =
      (named.length !== 1 && describeColumn(column, asked)) ||
      asked.slice(0, MAX_ITEMS).map((cell) => describeCell(cell, column));
    return sentences.length > 0 ? buildReturnSchema([], sentences) : [];
  });

  const refused = parseEarlierClaims(messages).flatMap((claim) => (claim.refused ? claim.statement : []));
  // An item's name is left out of the question, since it would favour any line that repeats it.
  const options = passagesByItem.flatMap(([item, passages]) => {
    const candidates = listCandidates({ id: '', ask: brief.task.replaceAll(item, '') }, passages).filter(
      ({ statement }) => !refused.includes(statement),
    );
    return candidates.length > 0 ? [{ item, candidates }] : [];
  });
  const searched = options.slice(0, MAX_ITEMS);
  const claims = searched.map(({ item, candidates }, i) => ({
    anyOf: candidates.map((candidate) =>
      constantObjectSchema({ key: `n${i + 1}`, item, question: brief.task, ...candidate }),
    ),
  }));
  const sentences = searched.map(({ item }, i) => ({ cites: [`n${i + 1}`], text: `${item}: {n${i + 1}}` }));
  const others = options.length - searched.length;
  const gaps =
    others > 0 ? [`The embedded model answers for ${MAX_ITEMS} items at most. Name the others in a question.`] : [];
  // A question that adds no word to a column's own is not answered from a passage.
  const isCovered = columns.some(
    (column) =>
      measureWordOverlap(brief.task, `${column.ask} ${getLabel(column)}`, `${named.join(' ')} ${COMPARING}`) === 1,
  );
  const fromSources = claims.length > 0 && !isCovered ? [buildReturnSchema(claims, sentences, gaps)] : [];
  const choices = [...fromTable, ...fromSources];
  return choices.length > 0 ? { anyOf: choices } : buildReturnSchema([], [{ cites: [], text: NO_ANSWER }], [NO_ANSWER]);
}

function describeCell(cell: Cell, column: Question): Sentence {
  const cites = isSettled(cell) ? cell.claims.slice(0, column.many ? MAX_ITEMS : 1) : [];
  const answer =
    cites.map((id) => `{${id}}`).join('; ') || (cell.status === 'review' ? 'it needs review' : 'there is no answer');
  return { cites, text: `${cell.item}, ${getLabel(column)}: ${answer}.` };
}

function buildReturnSchema(claims: JsonObject[], sentences: Sentence[], unresolved: string[] = []): JsonObject {
  return objectSchema({
    claims: tupleSchema(claims),
    paragraphs: tupleSchema([tupleSchema(sentences.map(({ cites, text }) => constantObjectSchema({ text, cites })))]),
    unresolved: { const: unresolved },
  });
}
