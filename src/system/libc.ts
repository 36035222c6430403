import { dlopen, FFIType, type Pointer, read } from "bun:ffi";

export const isLinux: boolean = process.platform === "linux";

const LIBRARY = isLinux ? "libc.so.6" : "/usr/lib/libSystem.B.dylib";

// Apple's arm64 ABI passes variadic arguments differently, so `open`, `fcntl` and `ioctl` get only their fixed ones.
const PORTABLE = {
  access: { args: ["ptr", "i32"], returns: "i32" },
  chdir: { args: ["ptr"], returns: "i32" },
  close: { args: ["i32"], returns: "i32" },
  execv: { args: ["ptr", "ptr"], returns: "i32" },
  flock: { args: ["i32", "i32"], returns: "i32" },
  getcwd: { args: ["ptr", "u64"], returns: "ptr" },
  ioctl: { args: ["i32", "u64"], returns: "i32" },
  open: { args: ["ptr", "i32"], returns: "i32" },
  read: { args: ["i32", "ptr", "u64"], returns: FFIType.i64_fast },
  readlink: { args: ["ptr", "ptr", "u64"], returns: FFIType.i64_fast },
  realpath: { args: ["ptr", "ptr"], returns: "ptr" },
  setenv: { args: ["ptr", "ptr", "i32"], returns: "i32" },
  signal: { args: ["i32", "u64"], returns: "u64" },
  unlink: { args: ["ptr"], returns: "i32" },
  unsetenv: { args: ["ptr"], returns: "i32" },
  utimes: { args: ["ptr", "ptr"], returns: "i32" },
  write: { args: ["i32", "ptr", "u64"], returns: FFIType.i64_fast },
} as const;

const LINUX_ONLY = {
  __errno_location: { args: [], returns: "ptr" },
  fcntl: { args: ["i32", "i32", "i32"], returns: "i32" },
  getdents64: { args: ["i32", "ptr", "u64"], returns: FFIType.i64_fast },
  prctl: { args: ["i32", "u64", "u64", "u64", "u64"], returns: "i32" },
  prlimit: { args: ["i32", "i32", "ptr", "ptr"], returns: "i32" },
  statx: { args: ["i32", "ptr", "i32", "u32", "ptr"], returns: "i32" },
  syscall: {
    args: [FFIType.i64_fast, FFIType.i64_fast, FFIType.i64_fast, FFIType.i64_fast, FFIType.i64_fast],
    returns: FFIType.i64_fast,
  },
} as const;

const MACOS_ONLY = { __error: { args: [], returns: "ptr" } } as const;

type Signatures = typeof PORTABLE & typeof LINUX_ONLY & typeof MACOS_ONLY;

/** The hot path calls libc directly: loading `node:fs` alone costs a sixth of a whole call. */
export const libc = dlopen(LIBRARY, { ...PORTABLE, ...(isLinux ? LINUX_ONLY : MACOS_ONLY) } as Signatures).symbols;

const errnoAddress = (isLinux ? libc.__errno_location() : libc.__error()) as Pointer;

export function errno(): number {
  return read.i32(errnoAddress);
}

export const ENOENT = 2;
export const EINTR = 4;
export const ENOTDIR = 20;
export const EAGAIN: number = isLinux ? 11 : 35;

export const O_NONBLOCK: number = isLinux ? 0o4000 : 0x4;
export const O_CLOEXEC: number = isLinux ? 0o2000000 : 0x1000000;

export function cString(text: string): Buffer {
  return Buffer.from(`${text}\0`);
}
