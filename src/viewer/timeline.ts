import type { RunEvent } from '../journal/events.ts';

/** A period of time within one boundary. */
export interface Interval {
  /** `open` lasts from the brief to the outcome. `faulty` is a model call that failed or whose return was refused. */
  kind: 'open' | 'call' | 'faulty' | 'tool';
  /** The start, in seconds of the run's execution time, so that the pause before a resume leaves no gap. */
  from: number;
  /** The end, which is absent while the interval is still in progress. */
  to?: number;
}

/** Records when each boundary was open, and when its model calls and tool calls ran. */
export class Timeline {
  readonly #intervals = new Map<string, Interval[]>();
  readonly #inProgress = new Map<string, Interval>();

  listIntervals(boundaryId: string): Interval[] {
    return this.#intervals.get(boundaryId) ?? [];
  }

  add(event: RunEvent, now: number): void {
    if (event.type === 'run.started' || event.type === 'run.ended') {
      for (const key of this.#inProgress.keys()) this.#end(key, now);
    }
    if (!('boundaryId' in event)) return;
    const id = event.boundaryId;
    const [part, phase] = event.type.split('.');
    const key = `${id} ${part} ${'callId' in event ? event.callId : ''}`;
    if (phase === 'started') {
      this.#end(key, now);
      const interval: Interval = { kind: part === 'call' || part === 'tool' ? part : 'open', from: now };
      this.#inProgress.set(key, interval);
      this.#intervals.set(id, [...this.listIntervals(id), interval]);
    } else if (phase === 'ended' || phase === 'failed') this.#end(key, now);

    const isRefused = event.type === 'return.checked' && event.checks.some(({ faults }) => faults.length > 0);
    if (!isRefused && event.type !== 'call.failed') return;
    const call = this.listIntervals(id).findLast(({ kind }) => kind === 'call' || kind === 'faulty');
    if (call) call.kind = 'faulty';
  }

  #end(key: string, now: number): void {
    const interval = this.#inProgress.get(key);
    if (interval) interval.to = now;
    this.#inProgress.delete(key);
  }
}
