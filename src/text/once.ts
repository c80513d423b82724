/** Defers work until its result is first needed. The tables that come from `Intl` take tens of milliseconds to build. */
export function once<T>(create: () => T): () => T {
  let created: { value: T } | undefined;
  return () => {
    created ??= { value: create() };
    return created.value;
  };
}
