import { extractKeywords } from './words.ts';

/** Words that questions and business documents use for one another, and that a stemmer does not join. */
const GROUPS = [
  'information info data',
  'website site',
  'child children kid minor',
  'employee headcount workforce staff personnel',
  'share disclose disclosure',
  'collect gather obtain',
  'keep retain retention',
  'delete deletion remove erase',
  'change modify amend revise update',
  'notify notice notification',
  'protect secure safeguard',
  'choose choice option',
  'consent permission',
  'terminate cancel',
  'acquire acquisition',
  'lawsuit litigation',
  'forecast outlook guidance expect',
  'customer client',
  'supplier vendor',
  'price fee charge',
  'salary wage remuneration',
  'contract agreement',
  'liable liability',
  'indemnify indemnity indemnification',
].map(extractKeywords);

export function listSynonyms(term: string): string[] {
  return GROUPS.flatMap((group) => (group.includes(term) ? group.filter((other) => other !== term) : []));
}
