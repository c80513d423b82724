/** JavaScript moves keys made of digits to the front of an object, so the order that was typed is kept beside it. */
const writtenOrder = new WeakMap<object, string[]>();

export function createOrderedObject<T>(entries: [string, T][]): Record<string, T> {
  const object = Object.fromEntries(entries);
  writtenOrder.set(
    object,
    entries.map(([key]) => key),
  );
  return object;
}

export function listOrderedEntries<T>(object: Readonly<Record<string, T>>): [string, T][] {
  const rank = new Map(writtenOrder.get(object)?.map((key, index) => [key, index]));
  return Object.entries(object).sort(([a], [b]) => (rank.get(a) ?? rank.size) - (rank.get(b) ?? rank.size));
}
