import { expect, test } from "bun:test";
import { runnableOnMacos } from "../../scripts/packaging/signature.ts";

const ARM64 = 0x0100000c;
const X86_64 = 0x01000007;
const PAGE = 4096;
const CODE = PAGE + 100;

/** A header, one segment and a signature command, a little over a page of code, and an ad hoc signature. */
function machO(cpu) {
  const file = Buffer.alloc(CODE + 20 + 88 + 64);
  const little = { 0: 0xfeedfacf, 4: cpu, 16: 2, 20: 88, 32: 0x19, 36: 72, 72: PAGE, 104: 0x1d, 108: 16, 112: CODE };
  for (const [at, value] of Object.entries(little)) file.writeUInt32LE(value, Number(at));
  const big = { 0: 0xfade0cc0, 8: 1, 16: 20, 20: 0xfade0c02, 32: 2, 36: 88, 48: 2, 52: CODE, 56: 0x2002000c };
  for (const [at, value] of Object.entries(big)) file.writeUInt32BE(value, CODE + Number(at));
  const hashes = [file.subarray(0, PAGE), file.subarray(PAGE, CODE)].map((page) => Bun.SHA256.hash(page, "hex"));
  file.write(hashes.join(""), CODE + 108, "hex");
  return file;
}

const patched = (file) => file.fill("CDZ", PAGE + 9, PAGE + 12);

test.each([ARM64, X86_64])("a signature that matches is kept", (cpu) => {
  expect(runnableOnMacos(machO(cpu))).toEqual(machO(cpu));
});

test("an arm64 file that was patched after signing fails the build", () => {
  expect(() => runnableOnMacos(patched(machO(ARM64)))).toThrow("page 1 does not match");
});

test("an x64 file loses a stale signature, with its command and its place in the segment", () => {
  const file = runnableOnMacos(patched(machO(X86_64)));
  expect([file.length, ...[16, 20, 80, 104].map((at) => file.readUInt32LE(at))]).toEqual([CODE, 1, 72, CODE - PAGE, 0]);
});
