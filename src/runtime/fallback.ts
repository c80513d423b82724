import type { AgentModel, ResourceCache } from './agent-resources.ts';

/** Chooses the model for each try of one call: the agent's own model first, then its fallback models. */
export class FallbackRoute {
  readonly #models: AgentModel[];
  readonly #resources: ResourceCache;
  readonly #tried = new Set<AgentModel>();

  constructor(models: AgentModel[], resources: ResourceCache) {
    this.#models = models;
    this.#resources = resources;
  }

  /**
   * Returns the first untried model that is taking calls. If there is none, the call waits for the last one that may
   * recover.
   */
  next(): AgentModel {
    const usable = this.#listUsable();
    const available = usable.find(
      (model) => !this.#tried.has(model) && this.#resources.getAvailability(model.facts.id).isAvailable,
    );
    const model = available ?? usable.at(-1) ?? (this.#models.at(-1) as AgentModel);
    this.#tried.add(model);
    return model;
  }

  /** Whether a call that `model` cannot take has somewhere else to go. */
  hasAlternative(model: AgentModel): boolean {
    const last = this.#listUsable().at(-1);
    return last !== undefined && last !== model;
  }

  #listUsable(): AgentModel[] {
    return this.#models.filter(({ facts }) => !this.#resources.getAvailability(facts.id).fatal);
  }
}
