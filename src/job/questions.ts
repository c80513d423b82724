import { asksForFigure, type Question } from '../boundary/contract.ts';
import { foldName } from '../boundary/scope.ts';
import { listNames, parseFormula } from '../claims/formulas/parse.ts';
import { quote, suggest } from '../text/suggestions.ts';
import { prefixFaults, type ReportFault } from './faults.ts';
import { type Job, type JobQuestion, toArray } from './job.ts';
import { listOrderedEntries } from './key-order.ts';

/** Builds the job's questions. Without `questions`, the job's task is the only one. */
export function buildQuestions(job: Job, reportInJob: ReportFault): Question[] {
  if (!job.questions) return [{ id: 'answer', ask: job.task }];
  const report = prefixFaults(reportInJob, 'questions');
  const questions = listOrderedEntries(job.questions).map(([id, written]) =>
    buildQuestion(id, written, prefixFaults(report, id)),
  );
  if (questions.length === 0) report([], 'is empty. Add a question, or remove it.');
  checkFormulas(questions, report);
  return questions;
}

function buildQuestion(id: string, written: JobQuestion, report: ReportFault): Question {
  // An `unresolved` entry puts the id between colons, so the id cannot contain one.
  if (id === '' || id !== id.trim() || /[:\p{Cc}]/u.test(id))
    report([], 'cannot be an id. Use a short name without a colon, such as revenue.');
  if (typeof written === 'string') return { id, ask: written };

  const { ask, terms, label, formula, many } = written;
  const choices = written.choices?.map(String);
  const type = written.type ?? (choices && 'choice');
  if (!ask && !formula) report(['ask'], 'is missing. Add it, as text, or give a formula.');
  if (type === 'choice' && new Set(choices?.map(foldName)).size < 2)
    report(['choices'], 'must list at least two different answers.');
  if (choices && type !== 'choice') report(['choices'], 'is only for the type choice. Change the type, or remove it.');
  if (formula && type && !asksForFigure({ type }))
    report(['type'], 'must be number, money or percent, since a formula gives a figure.');
  if (formula && many) report(['many'], 'cannot go with a formula, which gives one value.');
  return {
    id,
    ask: ask ?? `${formula}`,
    ...(terms && { terms: toArray(terms) }),
    ...(type && { type }),
    ...(label && { label }),
    ...(choices && { choices }),
    ...(many && { many }),
    ...(formula && { formula }),
  };
}

/** A formula may name only other questions that have one figure for an answer, and may not lead back to itself. */
function checkFormulas(questions: Question[], reportInQuestions: ReportFault): void {
  const byId = new Map(questions.map((question) => [question.id, question]));
  const inputs = new Map<string, string[]>();
  for (const { id, formula } of questions.filter((question) => question.formula)) {
    const report = (message: string): void => reportInQuestions([id, 'formula'], message);
    const expression = parseFormula(formula ?? '');
    if ('error' in expression) {
      report(`cannot be read. ${expression.error}.`);
      continue;
    }
    const names = listNames(expression);
    // `init --from` writes ids such as `net-income`, which a formula reads as a subtraction.
    const hyphenated = [...byId.keys()].find((other) => other.includes('-') && formula?.includes(other));
    if (hyphenated && names.some((name) => !byId.has(name))) {
      report(
        `cannot name ${quote(hyphenated)}, since a hyphen means minus. Give that question an id such as netIncome.`,
      );
      continue;
    }
    inputs.set(id, names);
    if (names.length === 0) report('names no question. Use the ids of other questions, as in netIncome / revenue.');
    for (const name of names) {
      const input = byId.get(name);
      if (!input) report(`names ${quote(name)}, which is not the id of a question. ${suggest(name, [...byId.keys()])}`);
      else if (input.many || (input.type && !asksForFigure(input)))
        report(`names ${quote(name)}, whose answer is not one figure.`);
    }
    const cycle = findPath(inputs, id, id);
    if (cycle) report(`leads back to itself: ${cycle.join(' → ')}.`);
  }
}

function findPath(
  links: Map<string, string[]>,
  from: string,
  to: string,
  seen = new Set<string>(),
): string[] | undefined {
  for (const next of links.get(from) ?? []) {
    if (next === to) return [from, to];
    const rest = !seen.has(next) && findPath(links, next, to, seen.add(next));
    if (rest) return [from, ...rest];
  }
  return undefined;
}
