import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { copyTrees } from "../../src/worktree/dependencies/copy-tree.ts";
import { Scratch } from "../support/scratch.js";

test("a copy that runs out of time goes on where it stopped, until it is whole", async () => {
  const box = new Scratch();
  const odd = process.platform === "linux" ? "$'caf\\xe9'" : "café";
  const arrange = `mkdir -p deps/{a,b/c,-d,empty,${odd}}; for each in a b/c ${odd}; do (cd deps/$each; seq 900 | xargs touch); done
    chmod 750 deps/b; ln -s nowhere deps/link`;
  expect(box.call(["bash", "-ec", arrange]).code).toBe(0);
  const copy = { source: box.ws, staging: `${box.root}/copy`, folders: ["deps/"], deadline: 0, visit() {} };
  let calls = 1;
  while (!(await copyTrees(copy))) calls++;
  const listing = (cwd) =>
    box.call(["sh", "-c", "find deps -exec ls -ld {} + | awk '{ print $1, $9 }' | sort"], { cwd }).stdout;
  expect(calls).toBeGreaterThan(3);
  expect(listing(copy.staging)).toBe(listing(box.ws));
});

test("a large file with two names is copied once, and shares nothing with the original", async () => {
  const box = new Scratch();
  box.write("ws/deps/a/big", "x".repeat(2 << 20));
  box.call(["sh", "-c", "mkdir deps/b; ln deps/a/big deps/b/twin"]);
  const staging = `${box.root}/copy`;
  await copyTrees({ source: box.ws, staging, folders: ["deps/"], deadline: Number.POSITIVE_INFINITY, visit() {} });
  const [big, twin] = ["a/big", "b/twin"].map((name) => statSync(`${staging}/deps/${name}`));
  expect([big.ino, big.nlink, big.size]).toEqual([twin.ino, 2, 2 << 20]);
});
