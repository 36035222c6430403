/** Caches the last result, so that thousands of rows are not rebuilt for each use. */
export function memoizeLast<Args extends unknown[], Result>(
  compute: (...args: Args) => Result,
): (...args: Args) => Result {
  let last: { args: Args; result: Result } | undefined;
  return (...args) => {
    if (!last?.args.every((value, index) => value === args[index])) last = { args, result: compute(...args) };
    return last.result;
  };
}
