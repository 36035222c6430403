// A test is skipped where a program or a kernel feature that it needs is missing. In CI that must not pass in silence.
import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { fenceSupport } from "../src/guard/enforce.ts";
import { canMountCaseless } from "./support/caseless.js";
import { extraProgram } from "./support/extras.js";
import { hasNewGit } from "./support/repository.js";

const isLinux = process.platform === "linux";
/** Looked up through a variable, which the search below cannot see. */
const LISTED = ["fish", "fuser", "lsof", "pgrep", "pwsh", "zsh"];
const LINUX_ONLY = ["bwrap", "setpriv", "strace", "unshare"];

const succeeds = (...argv) => Bun.spawnSync(argv).success;

describe.if(process.env.CDSH_TEST_COMPLETE === "1")("no test is skipped for want of", () => {
  test("a program", () => {
    const files = [...new Bun.Glob("**/*.test.js").scanSync({ cwd: import.meta.dir, absolute: true })];
    const searched = files.flatMap((file) => [...readFileSync(file, "utf8").matchAll(/Bun\.which\("([\w-]+)"\)/g)]);
    const needed = new Set([...LISTED, ...searched.map(([, name]) => name)]);
    expect(
      [...needed].filter((name) => extraProgram(name) === null && (isLinux || !LINUX_ONLY.includes(name))),
    ).toEqual([]);
    expect(succeeds("/usr/bin/python3", "-c", "import ensurepip"), "Python's venv").toBe(true);
    expect(hasNewGit, "a recent git with LFS").toBe(true);
  });

  test("a kernel feature or a privilege", () => {
    expect(fenceSupport().level).toBe("whole");
    if (!isLinux) return;
    expect(process.getuid(), "root, to act as another user").toBe(0);
    expect(succeeds("bwrap", "--ro-bind", "/", "/", "--unshare-all", "true"), "namespaces").toBe(true);
    expect(canMountCaseless(), "FUSE").toBe(true);
  });
});
