import type { Answer } from '../boundary/claim.ts';
import { asksForFigure, type Question } from '../boundary/contract.ts';
import { BrieftreeError } from '../boundary/errors.ts';
import { readValueFigures } from '../claims/amount.ts';
import { readBoolean, readChoice } from '../claims/answer.ts';
import { toMagnitude } from '../claims/figures.ts';
import { toAnswer } from '../claims/format.ts';
import type { Decision } from '../journal/decisions.ts';
import { currenciesAgree } from '../text/currencies.ts';
import { findDates, formatDate } from '../text/dates.ts';
import { quote } from '../text/suggestions.ts';
import type { Cell } from './cell.ts';

export type Correction = string | number | boolean;

const MAX_LENGTH = 4000;
const NOT_A_LIST = 'is not a list. Write "NAME: VALUE; NAME: VALUE".';

/** Reads the value that a user typed for a cell. What it leaves out, such as the currency, is taken from `like`. */
export function readCorrection(written: Correction, question: Question, like: Cell): Decision['answer'] {
  if (typeof written === 'number' && !Number.isFinite(written)) throw refuse(written, 'is not a number.');
  const text = typeof written === 'number' ? written : String(written).trim();
  if (text === '' || String(text).length > MAX_LENGTH)
    throw new BrieftreeError('bad-usage', `Give a value of 1 to ${MAX_LENGTH} characters.`);
  if (!question.many) return readAnswer(text, question, like);

  const entries = String(text)
    .split(';')
    .filter((entry) => entry.trim())
    .map((entry) => {
      const [, name, value] = /^(.+?):(.+)$/s.exec(entry) ?? [];
      if (!name?.trim() || !value?.trim()) throw refuse(text, NOT_A_LIST);
      return { name: name.trim(), ...readAnswer(value.trim(), question, like) };
    });
  if (entries.length === 0) throw refuse(text, NOT_A_LIST);
  const display = entries.map(({ name, display }) => `${name}: ${display}`).join('; ');
  const { unit = null, currency = null, sign } = entries[0] ?? {};
  return {
    value: entries.map(({ name, value }) => ({ name, value })),
    unit,
    currency,
    ...(sign && { sign }),
    asOf: like.asOf,
    display,
  };
}

function readAnswer(text: string | number, question: Question, like: Cell): Answer {
  const inWords = (value: string | boolean | undefined, fault: string): Answer => {
    if (value === undefined) throw refuse(text, fault);
    const display = typeof value === 'string' ? value : value ? 'Yes' : 'No';
    return { value, unit: null, currency: null, asOf: like.asOf, display };
  };
  const { type, choices = [] } = question;
  if (type === 'boolean') return inWords(readBoolean(text), 'is not yes or no.');
  if (type === 'choice') return inWords(readChoice(text, choices), `is not one of: ${choices.join('; ')}.`);
  if (type === 'date') {
    const [date, other] = new Set(
      findDates(String(text))
        .filter(({ year }) => year)
        .map(formatDate),
    );
    return inWords(
      other ? undefined : date,
      `${other ? `may be ${date} or ${other}` : 'is not a date'}. Write it as YYYY-MM-DD.`,
    );
  }
  const figure = type === 'text' ? undefined : readFigure(text, question, like);
  if (figure) return figure;
  return inWords(
    asksForFigure(question) ? undefined : String(text),
    'is not one figure. Write it as 842000000, or as 842 million.',
  );
}

function readFigure(text: string | number, question: Question, like: Cell): Answer | undefined {
  // Alone, 2024 is a number and not a year.
  const value = /^-?\d+(?:\.\d+)?$/.test(String(text)) ? Number(text) : text;
  const [figure, other] = readValueFigures({ statement: '', value });
  const rest = typeof value === 'number' || !figure ? '' : value.replace(figure.text, '').trim();
  if (!figure || other || (rest && !asksForFigure(question)) || /\d/.test(rest)) return undefined;
  // A word that code does not know may be a misspelt scale.
  if (rest && rest !== like.unit && !figure.measure && !/^(?:per |\/)/.test(rest)) return undefined;
  if (figure.percent && question.type === 'money') return undefined;

  if (!Number.isFinite(toMagnitude(figure))) throw refuse(text, 'is too large a number.');

  const own = like.currency ?? like.sign;
  const isPercent = figure.percent || question.type === 'percent' || (!question.type && like.unit === '%');
  const currency = isPercent ? undefined : own && currenciesAgree(own, figure.currency) ? own : figure.currency;
  const unit = isPercent ? '%' : (figure.measure?.name ?? (rest || like.unit) ?? undefined);
  return toAnswer({ value: (figure.minus ? -1 : 1) * toMagnitude(figure), currency, unit }, like.asOf);
}

function refuse(written: Correction, fault: string): BrieftreeError {
  return new BrieftreeError('bad-usage', `${quote(String(written))} ${fault}`);
}
