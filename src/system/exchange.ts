import { raw } from "./byte-paths.ts";
import { systemError } from "./errors.ts";
import { ENOENT, errno, FFI, isLinux, LIBRARY } from "./libc.ts";
import { type ByteString, toText } from "./text.ts";

// Renames that lose no file: renameat2(2) on Linux, and renameatx_np(2) on macOS.

const { dlopen, I32, POINTER } = FFI;
const NAME = isLinux ? "renameat2" : "renameatx_np";
const rename = dlopen(LIBRARY, { [NAME]: { args: [I32, POINTER, I32, POINTER, I32], returns: I32 } }).symbols[NAME];

const AT_FDCWD = isLinux ? -100 : -2;
const FLAGS = { exchange: 2, "no-replace": isLinux ? 1 : 4 };
const [EEXIST, EINVAL, ENOSYS, ENOTSUP] = isLinux ? [17, 22, 38, 95] : [17, 22, 78, 45];

/**
 * Swaps two paths atomically, or renames without replacing. Returns `blocked` when there is nothing to swap with, or
 * something is in the way, and `unsupported` when the file system cannot do it.
 */
export function renameSafely(
  from: ByteString,
  to: ByteString,
  how: keyof typeof FLAGS,
): "done" | "blocked" | "unsupported" {
  if (rename?.(AT_FDCWD, raw(`${from}\0`), AT_FDCWD, raw(`${to}\0`), FLAGS[how]) === 0) return "done";
  const number = errno();
  if (number === (how === "exchange" ? ENOENT : EEXIST)) return "blocked";
  if ([EINVAL, ENOSYS, ENOTSUP].includes(number)) return "unsupported";
  throw systemError(toText(to), number);
}
