import { EventEmitter, on } from 'node:events';
import type { EventWithContent } from '../journal/event-content.ts';
import type { CommonOptions } from './options.ts';

/** The events of a run, for one `for await` loop. Leaving the loop early cancels the run, which can be resumed. */
export interface RunStream<Result> extends AsyncIterable<EventWithContent> {
  /** Settles when the run has ended, whether or not its events are read. */
  result: Promise<Result>;
}

type Watch = Pick<CommonOptions, 'signal' | 'onEvent'>;

/** Starts a run at once, and holds its events until they are read. The caller's signal and listener still apply. */
export function createRunStream<Result>(given: Watch, start: (watch: Watch) => Promise<Result>): RunStream<Result> {
  const emitter = new EventEmitter();
  const events = on(emitter, 'event', { close: ['end'] });
  const leaving = new AbortController();
  const result = start({
    signal: given.signal ? AbortSignal.any([given.signal, leaving.signal]) : leaving.signal,
    onEvent(event) {
      emitter.emit('event', event);
      return given.onEvent?.(event);
    },
  });
  // An error is thrown by the loop too, so a caller who only loops gets no unhandled rejection.
  void Promise.allSettled([result]).then(() => emitter.emit('end'));

  async function* read(): AsyncGenerator<EventWithContent> {
    try {
      for await (const [event] of events) yield event;
    } finally {
      leaving.abort();
      await result;
    }
  }
  const iterator = read();
  return { result, [Symbol.asyncIterator]: () => iterator };
}
