// The few things that the loop itself says to a model.

export const REPEATING = `You are repeating the same call and getting the same result. Do something else, or finish with \
what you have. If you repeat it again, you will be stopped.`;

export const FINISH_ALONE =
  'Not finished: finish must be the only call of its turn. Read the other results, then call it.';

export function describeStarted(ids: string): string {
  return `Started in the background: ${ids}. You will be given each result once, at your first turn after its task ends. \
Go on with other work, or use the delegate command "wait".`;
}

export function describeUnfinished(ids: string): string {
  return `Not finished, and nobody has seen that reply: you have not read the results of ${ids}. Any that have come \
are given next. For the others, use the delegate command "wait" or "cancel". Then give your whole reply again.`;
}
