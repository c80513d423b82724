/** Starts a sentence about pages: "Page 2 was", or "Pages 2-5, 9 were". */
export function describePages(numbers: number[]): string {
  const starts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const ends = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  const ranges = starts.map((start, index) => (start === ends[index] ? `${start}` : `${start}-${ends[index]}`));
  return numbers.length === 1 ? `Page ${ranges[0]} was` : `Pages ${ranges.join(', ')} were`;
}
