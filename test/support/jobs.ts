import { folder } from './folder.ts';

export const SIX = { infra: ['Northbeam', 'Corveil', 'Palisade'], apps: ['Tessera', 'Marlowe', 'Aventine'] };

export const RULES = [
  'Give a source URL for each number.',
  'Leave out any price whose only source is a press release.',
];

const COMPANIES = {
  type: 'object',
  required: ['boundary_id', 'companies'],
  properties: {
    boundary_id: { type: 'string' },
    companies: {
      type: 'array',
      items: { type: 'object', required: ['name'], properties: { name: { type: 'string' }, note: { type: 'string' } } },
    },
  },
};

/** Six companies in two sectors, with a custom contract at every boundary and no sources. */
export function customJob(more = {}) {
  const role = { returns: COMPANIES, covers: 'companies[].name' };
  const root = { returns: { type: 'object', required: ['brief'], properties: { brief: { type: 'string' } } } };
  return {
    name: 'sectors',
    task: 'Write the brief.',
    scope: SIX,
    constraints: RULES,
    worker: role,
    supervisor: role,
    root,
    ...more,
  };
}

export function itemsIn(scope) {
  return Array.isArray(scope) ? scope : Object.values(scope).flatMap(itemsIn);
}

export function pageOf(item, i) {
  return `${item} reported revenue of $${101 + i}.5 million for fiscal 2026.\n\nThe price of its Team plan is $${21 + i} a month.\n`;
}

/** The findings contract, over one short page for each item. */
export function findingsJob({ scope = SIX, ...more } = {}) {
  const baseDir = folder(Object.fromEntries(itemsIn(scope).map((item, i) => [`${item}.txt`, pageOf(item, i)])));
  const questions = { revenue: 'What was revenue?', price: 'What is the price of the Team plan?' };
  return { name: 'weekly', task: 'Write the brief.', scope, questions, sources: ['{item}.txt'], baseDir, ...more };
}

/** Options that keep a run away from the user's own store and keys. */
export function isolated(more = {}) {
  return { home: folder(), env: {}, ...more };
}

/** Makes the workers of the findings job answer each question in a group of its own. */
export const IN_GROUPS = {
  questions: {
    revenue: { ask: 'What was revenue?', type: 'money' },
    price: { ask: 'What is the price of the Team plan?', type: 'money' },
  },
  worker: { maxOutputTokens: 100 },
};
