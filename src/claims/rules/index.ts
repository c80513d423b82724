import { checkCurrency } from './currency.ts';
import { checkDate } from './date.ts';
import { checkDateAsFigure } from './date-as-figure.ts';
import { checkEllipsis } from './ellipsis.ts';
import { checkAmountAsked } from './financial/amount-asked.ts';
import { checkLossAsProfit } from './financial/loss-as-profit.ts';
import { checkPerShare } from './financial/per-share.ts';
import { checkShareCount } from './financial/share-count.ts';
import { checkNotLatest } from './not-latest.ts';
import { checkOtherCell } from './other-cell.ts';
import { checkOtherItem, checkTextOwner } from './other-item.ts';
import { checkOtherPeriod } from './other-period.ts';
import { checkOtherRow } from './other-row.ts';
import { checkPercent } from './percent.ts';
import { checkRestatement } from './restatement.ts';
import { checkScale } from './scale.ts';
import { checkSign } from './sign.ts';
import type { FigureSubject } from './subjects.ts';
import { checkType } from './type.ts';
import { checkUnit, checkUnitFigure } from './unit.ts';
import { checkWording } from './wording.ts';

// The tables of rules, by id. docs/evidence.md lists them, with the faults that following a pointer can raise.

/** What is particular to financial statements. These rules can doubt, and never refuse. */
const FINANCIAL_PROFILE: Record<
  string,
  (subject: FigureSubject) => { verdict: 'doubted'; reason: string } | undefined
> = {
  'per-share': checkPerShare,
  'share-count': checkShareCount,
  'amount-asked': checkAmountAsked,
  'loss-as-profit': checkLossAsProfit,
};

export const STATEMENT_RULES = { restatement: checkRestatement };

export const FIGURE_RULES = {
  scale: checkScale,
  percent: checkPercent,
  currency: checkCurrency,
  unit: checkUnit,
  sign: checkSign,
  'date-as-figure': checkDateAsFigure,
  'other-item': checkOtherItem,
  'other-row': checkOtherRow,
  'other-cell': checkOtherCell,
  'other-period': checkOtherPeriod,
  'not-latest': checkNotLatest,
  ...FINANCIAL_PROFILE,
};

export const CLAIM_RULES = {
  type: checkType,
  date: checkDate,
  wording: checkWording,
  ellipsis: checkEllipsis,
  'other-item': checkTextOwner,
  unit: checkUnitFigure,
};
