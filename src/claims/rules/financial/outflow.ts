import type { Mention } from '../../mentions.ts';

const OUTFLOW =
  /\b(?:expens|costs?\b|purchas|repurchas|dividend|payment|paid|provision|used\b|expenditure|capex|capital spend|depreciation|amorti[sz]|less\b|allowance|treasury|acquisition|repayment|spen[dt]|bought|tax)/i;

/** Accounts print money that goes out in parentheses, but a reader states it as a positive amount. */
export function isOutflow({ subject, row }: Mention & { row?: { label: string } }): boolean {
  return OUTFLOW.test(row?.label ?? subject);
}
