import { debug } from "./debug.ts";
import { errno } from "./libc.ts";

export const EXIT = { failed: 1, usage: 2, timeout: 124, refused: 125, cancelled: 130 } as const;

/** A failure with a message for people: the cause, the path and the way out. */
export class CdshError extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode: number = EXIT.failed) {
    super(message);
    this.exitCode = exitCode;
  }
}

/** The last libc failure, shaped like one from `node:fs`. */
export function systemError(path: string, number: number = errno()): NodeJS.ErrnoException {
  const [code, text] = process.getBuiltinModule("node:util").getSystemErrorMap().get(-number) ?? ["EIO", "i/o error"];
  return Object.assign(new Error(`${code}: ${text}, '${path}'`), { code, path });
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | null)?.code;
}

export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && error.message.startsWith(`${errorCode(error)}: `);
}

/** An error's message for people. A system error loses its code and call name: `permission denied (/a)`. */
export function errorMessage(error: unknown): string {
  if (isSystemError(error)) {
    const [text] = error.message.slice(`${error.code}: `.length).split(",");
    const paths = [error.path, (error as { dest?: string }).dest].filter(Boolean);
    return paths.length > 0 ? `${text} (${paths.join(" to ")})` : (text as string);
  }
  return error instanceof Error ? error.message : String(error);
}

/** True when a sandbox, a guard or a read-only mount stopped a write. */
export function isDenied(error: unknown): boolean {
  return ["EACCES", "EPERM", "EROFS"].includes(errorCode(error) ?? "");
}

/** True when there is nothing at a path. */
export function isMissing(error: unknown): boolean {
  return errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR";
}

type ErrorClass = new (...args: never[]) => Error;

/**
 * For a `catch` block that goes on. Logs a system error, a `CdshError` or an instance of an `expected` class.
 * Rethrows any other error, since that is a bug.
 */
export function swallow(error: unknown, ...expected: ErrorClass[]): void {
  // `node:fs` refuses a path with a NUL in it by an error that has a code too.
  const isExpected =
    typeof errorCode(error) === "string" || [CdshError, ...expected].some((kind) => error instanceof kind);
  if (!isExpected) throw error;
  // A SyntaxError quotes what was parsed, which can be a secret.
  if (!isMissing(error)) debug?.("swallowed", error instanceof SyntaxError ? error.name : errorMessage(error));
}

/** What `work` returns, or null when it throws an error that `swallow` takes. */
export function attempt<Result>(work: () => Result, ...expected: ErrorClass[]): Result | null {
  try {
    return work();
  } catch (error) {
    swallow(error, ...expected);
    return null;
  }
}

/** Whether `work` ends without an error that `swallow` takes. */
export function succeeds(work: () => void): boolean {
  try {
    work();
    return true;
  } catch (error) {
    swallow(error);
    return false;
  }
}
