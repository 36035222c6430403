import { expect, test } from "bun:test";
import fc from "fast-check";
import { seatbeltPrefix } from "../../src/guard/seatbelt.ts";

test("writes are denied, then allowed under the policy's paths", () => {
  expect(seatbeltPrefix({ write: ["/ws/step"], devices: ["/dev"], read: null })).toEqual([
    "/usr/bin/sandbox-exec",
    "-p",
    '(version 1)\n(allow default)\n(deny file-write*)\n(allow file-write* (subpath (param "P0")) (subpath (param "P1")))',
    "-DP0=/ws/step",
    "-DP1=/dev",
    "--",
  ]);
});

test("reads are limited only when the policy names some, and writable paths stay readable", () => {
  const profile = seatbeltPrefix({ write: ["/w"], devices: [], read: ["/r"] })[2];
  expect(profile).toEndWith(
    '(deny file-read-data)\n(allow file-read-data (literal "/") (subpath (param "P0")) (subpath (param "P1")))',
  );
});

test("no name ever becomes profile text", () => {
  const prefixFor = (path) => seatbeltPrefix({ write: [path], devices: ["/dev"], read: [path] });
  fc.assert(
    fc.property(fc.string(), (name) => {
      const path = `/") (allow default) ${name}`;
      expect(prefixFor(path)[2]).toBe(prefixFor("/plain")[2]);
      expect(prefixFor(path)).toContain(`-DP0=${path}`);
    }),
  );
});
