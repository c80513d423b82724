/**
 * Counts the latest turns in which an agent only repeated itself. `history` has a fingerprint of each turn's calls and
 * results. Both one turn repeated and two turns that alternate count. Running a test again after a new edit does not.
 */
export function countRepetitions(history: string[]): number {
  const measureStreak = (period: number): number => {
    let length = 0;
    while (length + period < history.length && history.at(-1 - length) === history.at(-1 - length - period)) length++;
    return length;
  };
  return Math.max(measureStreak(1), measureStreak(2) - 1);
}
