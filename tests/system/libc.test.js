import { dlopen, FFIType } from "bun:ffi";
import { expect, test } from "bun:test";
import { addressOf, cString, ENOENT, errno, isLinux, libc } from "../../src/system/libc.ts";

// src/system/libc.ts uses Bun.FFI, which is undocumented. These fail if a new Bun changes what it relies on.

test("Bun.FFI numbers its types as the public module does", () => {
  expect([FFIType.i32, FFIType.u64, FFIType.ptr, FFIType.i64_fast]).toEqual([5, 8, 12, 15]);
});

test("it passes buffers, returns numbers and leaves errno as the public module does", () => {
  const library = isLinux ? "libc.so.6" : "/usr/lib/libSystem.B.dylib";
  const { getcwd } = dlopen(library, { getcwd: { args: ["ptr", "u64"], returns: "ptr" } }).symbols;
  const [ours, theirs] = [Buffer.alloc(8192), Buffer.alloc(8192)];
  expect(libc.getcwd(ours, ours.length)).toBe(addressOf(ours));
  getcwd(theirs, theirs.length);
  expect(ours).toEqual(theirs);
  expect([libc.open(cString("/no/such/file"), 0), errno()]).toEqual([-1, ENOENT]);
});
