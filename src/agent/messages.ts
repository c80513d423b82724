// The few things that the loop itself says to a model.

export const REPEATING = `You are repeating the same call and getting the same result. Do something else, or finish with \
what you have. If you repeat it again, you will be stopped.`;

export const FINISH_ALONE =
  'Not finished: finish must be the only call of its turn. Read the other results, then call it.';
