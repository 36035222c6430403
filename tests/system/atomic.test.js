import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { withFolderOf } from "../../src/system/atomic.ts";
import { Scratch } from "../support/scratch.js";

test("a write goes through when another process makes its folder just after the first try", () => {
  const folder = `${new Scratch().root}/new`;
  withFolderOf(`${folder}/file`, () => {
    try {
      writeFileSync(`${folder}/file`, "kept");
    } finally {
      mkdirSync(folder, { recursive: true });
    }
  });
  expect(readFileSync(`${folder}/file`, "utf8")).toBe("kept");
});
