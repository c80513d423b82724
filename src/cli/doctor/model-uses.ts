import { inheritSettings, type ModelSettings } from '../../boundary/model-settings.ts';
import type { PreparedJob } from '../../job/prepare.ts';
import { NO_MODEL_NAMED } from '../../models/local/facts.ts';
import { readEmbeddedModelStatus } from '../../models/local/status.ts';
import type { Env } from '../../models/model.ts';
import { listDeclaredAgents } from '../../runtime/budget/limits.ts';
import { listModels, resolveModel } from '../../runtime/setup.ts';

/** A model that the run may call. */
export interface ModelUse {
  id: string;
  /** Sentences that say why the model was chosen. */
  reason: string;
  /** The settings of each role or agent type that may call the model. */
  settings: (ModelSettings | undefined)[];
}

const LIST_FORMAT = new Intl.ListFormat('en-GB');

/** Lists the models of the declared agents and, if one of those may delegate, the models that agent types name. */
export function listModelUses({ setup: prepared, modelReason }: PreparedJob, env: Env): ModelUse[] {
  const cached = modelReason === NO_MODEL_NAMED ? readEmbeddedModelStatus(env).cached : undefined;
  const setup = { ...prepared, model: cached?.id ?? prepared.model };
  const declared = new Set(listDeclaredAgents(setup).map(({ type }) => type));
  const delegates = [...declared].some(({ delegation }) => delegation);
  const roles = Object.entries(setup.types)
    .filter(([, type]) => declared.has(type) || (delegates && (type.model || type.fallback)))
    .map(([name, type]) => ({ name, type, ...resolveModel(setup, type) }));

  const types = roles.map(({ type }) => type);
  return listModels(setup, types).map((id) => {
    const owners = roles.filter(({ type }) => type.model === id).map(({ name }) => name);
    const backed = roles.filter(({ fallback }) => fallback?.includes(id)).map(({ name }) => name);
    const reasons = [
      roles.some(({ type, model }) => !type.model && model === id) && `It is the run's model (${modelReason}).`,
      owners.length > 0 && `The job names it for ${LIST_FORMAT.format(owners)}.`,
      setup.reviewer?.model === id && 'The job names it for the reviewer.',
      backed.length > 0 && `It is a fallback for ${LIST_FORMAT.format(backed)}.`,
    ];
    const callers = roles.filter(({ model, fallback }) => model === id || fallback?.includes(id));
    const settings = callers.map((role) => inheritSettings(role, { model: id }));
    return { id, reason: reasons.filter(Boolean).join(' '), settings };
  });
}
