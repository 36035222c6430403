import { expect, test } from "bun:test";
import fc from "fast-check";
import { seatbeltFault, seatbeltPrefix } from "../../src/guard/seatbelt.ts";
import { Scratch } from "../support/scratch.js";

const HERE_DOCUMENTS = '(regex #"^/private/(var/)?tmp/sh-thd[^/]*$")';

test("writes are denied, then allowed under the policy's paths", () => {
  expect(seatbeltPrefix({ write: ["/ws/step"], devices: ["/dev"], read: null })).toEqual([
    "/usr/bin/sandbox-exec",
    "-p",
    `(version 1)\n(allow default)\n(deny file-write*)\n(allow file-write* ${HERE_DOCUMENTS} (subpath (param "P0")) (subpath (param "P1")))`,
    "-DP0=/ws/step",
    "-DP1=/dev",
    "--",
  ]);
});

test("reads are limited only when the policy names some, and writable paths stay readable", () => {
  const profile = seatbeltPrefix({ write: ["/w"], devices: [], read: ["/r"] })[2];
  expect(profile).toEndWith(
    `(deny file-read-data)\n(allow file-read-data (literal "/") ${HERE_DOCUMENTS} (subpath (param "P0")) (subpath (param "P1")))`,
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

test("inside another sandbox a guard is refused, with the cause and the way out", () => {
  const box = new Scratch();
  const standIn = (name, script) => box.write(name, `#!/bin/sh\n${script}`, 0o755);
  const nested = standIn("nested", "echo 'sandbox-exec: sandbox_apply: Operation not permitted' >&2; exit 71");
  expect(seatbeltFault(nested)).toMatch(/inside another \(.*not permitted\)\. Switch off/);
  expect(seatbeltFault(standIn("free", 'shift 2; exec "$@"'))).toBeNull();
  expect(seatbeltFault(`${box.root}/none`)).toContain("is missing");
});
