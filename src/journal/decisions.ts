import type { Answer } from '../boundary/claim.ts';
import { digest } from './refs.ts';
import type { Store } from './store.ts';

// A decision belongs to a job and not to a run, so its row is kept apart from every run's, where `prune` leaves it.

/** The name under which they are stored, in place of a run's id. */
export const DECISIONS = 'decisions';

/** What the user settled about one cell. This is stored format. */
export interface Decision {
  type: 'cell.settled';
  action: 'confirmed' | 'corrected';
  job: string;
  item: string;
  /** The question's text, or its formula. */
  question: string;
  answer: Omit<Answer, 'value'> & { value: Answer['value'] | { name: string; value: Answer['value'] }[] };
  note?: string;
  at: number;
  /** The run in which it was made, and when that run started. */
  runId: string;
  runStartedAt: number;
  /** A hash of the words of each passage that the cell cited. With none, `sources` is a hash of all the item's sources. */
  passages: string[];
  sourceNames: string[];
  sources?: string;
}

export function appendDecision(store: Store, decision: Decision): Promise<void> {
  return store.append(DECISIONS, { rows: [{ key: getKey(decision.job), body: JSON.stringify(decision) }], blobs: [] });
}

/** Reads a job's decisions, oldest first. */
export async function readDecisions(store: Store, job: string): Promise<Decision[]> {
  return (await store.find(getKey(job), DECISIONS)).map(({ body }) => JSON.parse(body));
}

function getKey(job: string): string {
  return digest(`${DECISIONS} ${job}`);
}
