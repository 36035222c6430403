// How a pull request is named in a command, and as a local branch.

/** The number in `pr:12`. Null for any other name. */
export function requestNumberIn(name: string): string | null {
  return /^pr:0*([1-9]\d*)$/i.exec(name)?.[1] ?? null;
}

export function requestBranch(number: string): string {
  return `pr-${number}`;
}

export function isRequestBranch(branch: string): boolean {
  return /^pr-\d+$/.test(branch);
}

/** Turns `pr:12` into the request's branch, and leaves any other name as it is. */
export function withRequestAsBranch(name: string): string {
  const number = requestNumberIn(name);
  return number === null ? name : requestBranch(number);
}
