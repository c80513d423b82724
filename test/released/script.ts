// What the model says in the released runs. A reply depends only on the request, so any process gets the same one.
import { claimsOf, delegate, passagesOf, spawn, together } from '../support/diligent.ts';

const REVENUE = { Acme: '101.5', Brix: '102.5', Cobalt: '103.5', Dune: '104.5', Ember: '105.5' };

const use = (tool, input = {}) => ({ calls: [{ tool, input }] });

/** Brix gives a wrong figure twice before the right one. Ember fails, unless it `recovers`. */
export function weeklyScript({ recovers = false } = {}) {
  return (call) => {
    const { boundaryId, scope } = call.brief;
    const claims = claimsOf(call);
    const sentences = claims.map(({ id, statement }) => ({ cites: [id], text: statement }));
    if (boundaryId === 'root') return { returns: { paragraphs: [sentences], unresolved: [] } };
    if (boundaryId.startsWith('root>')) {
      return { returns: { keep: claims.map(({ id }) => id), summary: sentences, unresolved: [] } };
    }

    const [item] = scope;
    if (item === 'Ember' && !recovers) return 'This is not JSON.';
    const value = `$${item === 'Brix' && call.turn < 3 ? 900 + call.turn : REVENUE[item]} million`;
    const passage = passagesOf(call).find(({ text }) => text.includes(REVENUE[item])).id;
    const statement = `${item} had revenue of ${value} in fiscal 2026.`;
    const claim = { question: 'revenue', passage, statement, value, unit: null, asOf: null };
    return { returns: { claims: [claim], unresolved: [], summary: `Read the source of ${item}.` } };
  };
}

function byTurn(turns) {
  return ({ brief, turn }) => turns[brief.boundaryId][turn - 1];
}

/** The root uses each command of `delegate`, and its clerk uses a tool before the one that needs approval. */
export const paymentScript = byTurn({
  root: [
    spawn(['auditor', 'clerk']),
    delegate({ auditor: 'Check the bill.' }),
    use('delegate', { command: 'close', ids: ['auditor'] }),
    delegate({ clerk: 'Pay bill 7.' }, { constraints: ['Pay it once.'] }),
    'The bill is paid.',
  ],
  'root>auditor': ['The bill is right.'],
  'root>clerk': [use('look_up', { name: 'bill 7' }), use('pay', { name: 'bill 7' }), 'Paid.'],
});

/** The root's last two turns, and the last of `lodging`, answer the second message. */
export const tripScript = byTurn({
  root: [
    together(spawn(['lodging', 'activities']), delegate({ lodging: 'Find a hotel.', activities: 'Find a museum.' })),
    'Stay at the Crown, and see the museum.',
    delegate({ lodging: 'Find a cheaper one.' }),
    'Stay at the hostel.',
  ],
  'root>lodging': [use('look_up', { name: 'the Crown' }), 'The Crown costs £120.', 'The hostel costs £30.'],
  'root>activities': [use('file_editor', { command: 'view', path: 'sources/Ember.txt' }), 'The museum is free.'],
});
