/**
 * For how many turns in a row an agent has only repeated itself: the same calls with the same results as one turn
 * before, or two turns taking it in turns. Running a test again after a new edit is no repetition.
 */
export function countRepetitions(history: string[]): number {
  const streak = (period: number): number => {
    let length = 0;
    while (length + period < history.length && history.at(-1 - length) === history.at(-1 - length - period)) length++;
    return length;
  };
  return Math.max(streak(1), streak(2) - 1);
}
