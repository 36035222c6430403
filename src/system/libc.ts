import type * as Ffi from "bun:ffi";

// The native half of bun:ffi. The module's JavaScript half costs 5 to 8% of a whole call to load.
// It is undocumented, so tests/system/libc.test.js pins what is assumed of it.
const { dlopen, ptr, read } = (Bun as unknown as { FFI: typeof Ffi }).FFI;

export const addressOf: (bytes: Uint8Array) => number = ptr;

// The native half takes types by number.
const I32 = 5 as Ffi.FFIType.i32;
const U64 = 8 as Ffi.FFIType.u64;
const POINTER = 12 as Ffi.FFIType.ptr;
const I64 = 15 as Ffi.FFIType.i64_fast;

/** What a module needs in order to bind a few calls of its own. */
export const FFI: {
  dlopen: typeof Ffi.dlopen;
  I32: typeof I32;
  U64: typeof U64;
  POINTER: typeof POINTER;
  I64: typeof I64;
} = { dlopen, I32, U64, POINTER, I64 };

export const isLinux: boolean = process.platform === "linux";

export const LIBRARY: string = isLinux ? "libc.so.6" : "/usr/lib/libSystem.B.dylib";

// Apple's arm64 ABI passes variadic arguments differently, so `open`, `fcntl` and `ioctl` get only their fixed ones.
const PORTABLE = {
  chdir: { args: [POINTER], returns: I32 },
  close: { args: [I32], returns: I32 },
  dup2: { args: [I32, I32], returns: I32 },
  execv: { args: [POINTER, POINTER], returns: I32 },
  flock: { args: [I32, I32], returns: I32 },
  getcwd: { args: [POINTER, U64], returns: POINTER },
  ioctl: { args: [I32, U64], returns: I32 },
  open: { args: [POINTER, I32], returns: I32 },
  pipe: { args: [POINTER], returns: I32 },
  read: { args: [I32, POINTER, U64], returns: I64 },
  realpath: { args: [POINTER, POINTER], returns: POINTER },
  setenv: { args: [POINTER, POINTER, I32], returns: I32 },
  signal: { args: [I32, U64], returns: U64 },
  unsetenv: { args: [POINTER], returns: I32 },
  utimes: { args: [POINTER, POINTER], returns: I32 },
  write: { args: [I32, POINTER, U64], returns: I64 },
} as const;

const LINUX_ONLY = {
  __errno_location: { args: [], returns: POINTER },
  fcntl: { args: [I32, I32, I32], returns: I32 },
  getdents64: { args: [I32, POINTER, U64], returns: I64 },
  prctl: { args: [I32, U64, U64, U64, U64], returns: I32 },
  prlimit: { args: [I32, I32, POINTER, POINTER], returns: I32 },
  statx: { args: [I32, POINTER, I32, I32, POINTER], returns: I32 },
  syscall: {
    args: [I64, I64, I64, I64, I64],
    returns: I64,
  },
  waitid: { args: [I32, I32, POINTER, I32], returns: I32 },
} as const;

const MACOS_ONLY = {
  __error: { args: [], returns: POINTER },
  proc_listallpids: { args: [POINTER, I32], returns: I32 },
  proc_pidinfo: { args: [I32, I32, U64, POINTER, I32], returns: I32 },
  sysctl: { args: [POINTER, I32, POINTER, POINTER, POINTER, U64], returns: I32 },
} as const;

type Signatures = typeof PORTABLE & typeof LINUX_ONLY & typeof MACOS_ONLY;

/** The calls that `node:fs` and Bun lack, and those of the checkpoint's scan, whose loop must not allocate. */
export const libc = dlopen(LIBRARY, { ...PORTABLE, ...(isLinux ? LINUX_ONLY : MACOS_ONLY) } as Signatures).symbols;

const errnoAddress = (isLinux ? libc.__errno_location() : libc.__error()) as Ffi.Pointer;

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
