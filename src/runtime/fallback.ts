import type { AgentModel, ResourceCache } from './agent-resources.ts';

/** The way of one call through an agent's model and its fallback models. */
export class FallbackRoute {
  readonly #models: AgentModel[];
  readonly #resources: ResourceCache;
  readonly #tried = new Set<AgentModel>();

  constructor(models: AgentModel[], resources: ResourceCache) {
    this.#models = models;
    this.#resources = resources;
  }

  /** The first model that is taking calls. When none is, the call waits for the last one that may come back. */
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
