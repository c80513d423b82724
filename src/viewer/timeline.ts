import type { RunEvent } from '../journal/events.ts';

/** A stretch of one boundary's time. */
export interface Interval {
  /** `open`: from the brief to the outcome. `faulty`: a call that failed, or whose return was refused. */
  kind: 'open' | 'call' | 'faulty' | 'tool';
  /** In seconds for which the run was driven, so the wait before a resume leaves no gap. */
  from: number;
  /** Absent while it lasts. */
  to?: number;
}

/** When each boundary was open, and what it did meanwhile. */
export class Timeline {
  readonly #stretches = new Map<string, Interval[]>();
  readonly #lasting = new Map<string, Interval>();

  listIntervals(boundaryId: string): Interval[] {
    return this.#stretches.get(boundaryId) ?? [];
  }

  add(event: RunEvent, now: number): void {
    if (event.type === 'run.started' || event.type === 'run.ended') {
      for (const key of this.#lasting.keys()) this.#end(key, now);
    }
    if (!('boundaryId' in event)) return;
    const id = event.boundaryId;
    const [part, phase] = event.type.split('.');
    const key = `${id} ${part} ${'callId' in event ? event.callId : ''}`;
    if (phase === 'started') {
      this.#end(key, now);
      const stretch: Interval = { kind: part === 'call' || part === 'tool' ? part : 'open', from: now };
      this.#lasting.set(key, stretch);
      this.#stretches.set(id, [...this.listIntervals(id), stretch]);
    } else if (phase === 'ended' || phase === 'failed') this.#end(key, now);

    const isRefused = event.type === 'return.checked' && event.checks.some(({ faults }) => faults.length > 0);
    if (!isRefused && event.type !== 'call.failed') return;
    const call = this.listIntervals(id).findLast(({ kind }) => kind === 'call' || kind === 'faulty');
    if (call) call.kind = 'faulty';
  }

  #end(key: string, now: number): void {
    const stretch = this.#lasting.get(key);
    if (stretch) stretch.to = now;
    this.#lasting.delete(key);
  }
}
