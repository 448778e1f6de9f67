/** Returns a function that calls `compute` on first use and caches the result. */
export function memoize<Result extends object>(compute: () => Result): () => Result {
  let result: Result | undefined;
  return () => {
    result ??= compute();
    return result;
  };
}

/** Caches the result of `compute` for each `key`, by object identity, in a `WeakMap`. */
export function memoizeByKey<Key extends object, Result extends object>(
  compute: (key: Key) => Result,
): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => {
    const result = results.get(key) ?? compute(key);
    results.set(key, result);
    return result;
  };
}
