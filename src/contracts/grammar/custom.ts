import type { Brief } from '../../boundary/brief.ts';
import type { CustomContract } from '../../boundary/contract.ts';
import { isObject, type Json, type JsonObject } from '../../boundary/json.ts';
import type { Message } from '../../boundary/message.ts';
import { segmentsOf } from '../../boundary/paths.ts';
import { getReturnSchema } from '../returns.ts';
import { findingsGrammar } from './findings.ts';
import { proseGrammar, selectionGrammar } from './parents.ts';

/**
 * The narrower schema that only the embedded model is held to. It turns writing a return into choosing one, which a
 * small model can do. What it allows is checked like any other return.
 */
export function buildGrammar(brief: Brief, messages: Message[]): JsonObject {
  const { contract } = brief;
  switch (contract.kind) {
    case 'findings':
      return findingsGrammar(contract.questions, messages);
    case 'selection':
      return selectionGrammar(messages);
    case 'prose':
      return proseGrammar(messages);
    case 'custom':
      return customGrammar(brief, contract);
    case 'plain':
      return getReturnSchema(contract);
  }
}

/** The user's schema, with the two things that the brief already decides. */
function customGrammar({ boundaryId, scope }: Brief, { schema, covers }: CustomContract): JsonObject {
  const own = narrowed(schema, ['boundary_id'], { const: boundaryId });
  return covers && scope.length > 0 ? narrowed(own, segmentsOf(covers), { enum: [...scope] }) : own;
}

/** Puts `narrower` at a path. A path through a reference or an alternative is left to the contract. */
function narrowed(schema: JsonObject, [segment, ...rest]: string[], narrower: JsonObject): JsonObject {
  if (segment === undefined) return narrower;
  const within = (inner: Json | undefined): JsonObject | undefined =>
    isObject(inner) ? narrowed(inner, rest, narrower) : undefined;
  if (segment === '[]') {
    const items = within(schema.items);
    return items ? { ...schema, items } : schema;
  }
  const properties = isObject(schema.properties) ? schema.properties : {};
  const property = within(properties[segment]);
  return property ? { ...schema, properties: { ...properties, [segment]: property } } : schema;
}
