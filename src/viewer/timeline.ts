import type { RunEvent } from '../journal/events.ts';
import type { BoundaryRecord } from '../journal/record.ts';

/** A period of time within one boundary. */
export interface Interval {
  /**
   * `open` lasts from the brief to the outcome, and `opening` from the brief until the first message is ready. `faulty`
   * is a model call that failed or whose return was refused.
   */
  kind: 'open' | 'opening' | 'call' | 'faulty' | 'tool';
  /** The start, in seconds of the run's execution time, so that the pause before a resume leaves no gap. */
  from: number;
  /** The end, which is absent while the interval is still in progress. */
  to?: number;
}

/** A boundary's time in seconds. The three parts add up to the time for which it was open. */
export interface TimeSpent {
  /** In model calls and tools. Tools that run side by side count once. */
  working: number;
  /** Loading and ranking its sources. */
  reading: number;
  /** In the queue, or for the agents below it. */
  waiting: number;
}

/** Records when each boundary was open, and when its model calls and tool calls ran. */
export class Timeline {
  readonly #intervals = new Map<string, Interval[]>();
  readonly #inProgress = new Map<string, Interval>();

  listIntervals(boundaryId: string): Interval[] {
    return this.#intervals.get(boundaryId) ?? [];
  }

  measureTime({ id, children }: BoundaryRecord, now: number): TimeSpent {
    const measure = (...kinds: Interval['kind'][]): number => {
      let [seconds, end] = [0, 0];
      for (const { kind, from, to = now } of this.listIntervals(id)) {
        if (!kinds.includes(kind) || to <= end) continue;
        seconds += to - Math.max(from, end);
        end = to;
      }
      return seconds;
    };
    const working = measure('call', 'faulty', 'tool');
    // A parent's first message waits for its children.
    const reading = children.length === 0 ? measure('opening') : 0;
    return { working, reading, waiting: Math.max(0, measure('open') - working - reading) };
  }

  add(event: RunEvent, now: number): void {
    if (event.type === 'run.started' || event.type === 'run.ended') {
      for (const key of this.#inProgress.keys()) this.#end(key, now);
    }
    if (!('boundaryId' in event)) return;
    const id = event.boundaryId;
    const [part, phase] = event.type.split('.');
    const key = `${id} ${part} ${'callId' in event ? event.callId : ''}`;
    // A resumed agent is not opened again, so any event of its own shows that its first message is ready.
    this.#end(`${id} opening`, now);
    if (phase === 'started')
      this.#start(id, key, { kind: part === 'call' || part === 'tool' ? part : 'open', from: now });
    else if (phase === 'ended' || phase === 'failed') this.#end(key, now);
    if (event.type === 'boundary.started') this.#start(id, `${id} opening`, { kind: 'opening', from: now });

    const isRefused = event.type === 'return.checked' && event.checks.some(({ faults }) => faults.length > 0);
    if (!isRefused && event.type !== 'call.failed') return;
    const call = this.listIntervals(id).findLast(({ kind }) => kind === 'call' || kind === 'faulty');
    if (call) call.kind = 'faulty';
  }

  #start(boundaryId: string, key: string, interval: Interval): void {
    this.#end(key, interval.from);
    this.#inProgress.set(key, interval);
    this.#intervals.set(boundaryId, [...this.listIntervals(boundaryId), interval]);
  }

  #end(key: string, now: number): void {
    const interval = this.#inProgress.get(key);
    if (interval) interval.to = now;
    this.#inProgress.delete(key);
  }
}
