import { describe, expect, test } from "bun:test";
import { existsSync, renameSync, symlinkSync } from "node:fs";
import { fenceSupport } from "../../../src/guard/enforce.ts";
import { CDSH, expectRefusal, Scratch } from "../../support/scratch.js";

const COMMIT = "git -c user.name=test -c user.email=test@example.invalid commit -q --allow-empty -m work";
const isLinux = process.platform === "linux";

/** `scribble` writes the paths that it is given, which no command's text shows. */
function fenced(path = "tree", arrange = () => {}) {
  const box = new Scratch();
  box.git("init", "-q", "-b", "main");
  arrange(box);
  box.tree = box.worktree(path);
  box.write("home/.config/cdsh/config.toml", 'fence = true\ncollisions = "off"');
  box.write("bin/scribble", '#!/bin/sh\nfor path; do touch "$path"; done', 0o755);
  box.written = (...paths) => box.sh(`scribble ${paths.join(" ")}`) && paths.map((each) => existsSync(each));
  box.note = (command) => JSON.parse(box.cdsh("exec", "--json", "--shell", "--", command).stdout).note;
  box.ok("cd", box.tree);
  return box;
}

test("a write that the text shows is refused every time, with the matching path, until a cd out", () => {
  const box = fenced();
  for (const _ of [1, 2]) expectRefusal(box.sh(`touch ${box.ws}/new 2>/dev/null`), 125, `${box.tree}/new`);
  const byTool = (path) => box.cdsh("resolve", "--tool", "write", { stdin: JSON.stringify({ file_path: path }) });
  expectRefusal(byTool(`${box.ws}/new`), 1, "fence");
  expect([byTool(`${box.root}/new`).code, box.status().fence]).toEqual([0, box.tree]);
  box.ok("-c", `ln -s ${box.sub} link`);
  expectRefusal(box.sh("touch link/new"), 125, `${box.sub}/new`);
  box.ok("-c", "rm link");
  box.ok("-c", `cd ${box.ws}`);
  box.ok("-c", "touch new");
});

test.each([
  "git -C MAIN commit --allow-empty -m x",
  'M=MAIN; git -C "$M" commit --allow-empty -m x',
  "git --git-dir=MAIN/.git reset --hard",
  "GIT_DIR=MAIN/.git git switch -c x",
  "(cd MAIN && git stash)",
  "git --work-tree MAIN add -A",
  "bash -c 'git -C MAIN merge fix'",
  "git -C MAIN/sub/deep switch -c x",
])("it refuses %s", (command) => {
  const box = fenced();
  box.git("init", "-q", "sub/deep");
  expectRefusal(box.sh(command.replace("MAIN", box.ws)), 125, box.ws);
});

test("git that is aimed by a substitution is refused, but for the checkout's own top", () => {
  const box = fenced();
  const main = "$(git worktree list | head -1 | cut -d' ' -f1)";
  for (const command of [`M=${main}; git -C "$M" switch -c x`, `cd "${main}" && git switch -c x`])
    expectRefusal(box.sh(command), 125, "Write its path out");
  box.ok("-c", `git -C "${main}" log -1`);
  box.ok("-c", `cd "$(git rev-parse --show-toplevel)" && ${COMMIT}`);
});

describe.if(fenceSupport().level === "whole")("the kernel", () => {
  test.each(["tree", "ws/.worktrees/fix", "home/pool/fix"])("closes only the other checkouts of %s", (path) => {
    const box = fenced(path);
    box.git("worktree", "add", "-q", `${box.home}/pool/sibling`);
    const open = [box.tree, box.other, box.mkdir("home/.gnupg"), `${box.home}/.cache`];
    const closed = [box.ws, box.sub, `${box.home}/pool/sibling`];
    box.sh("scribble first");
    expect(box.written(...[...open, ...closed].map((folder) => `${folder}/new`))).toEqual([
      ...open.map(() => true),
      ...closed.map(() => false),
    ]);
    box.ok("-c", `scribble "$(mktemp)" && git add -A && ${COMMIT} && git branch x && git branch -qD x`);
  });

  test("lets a lone `cdsh worktree` add one beside the others", () => {
    const box = fenced();
    for (const name of ["first", "second", "third"]) box.ok("-c", `cdsh worktree ${name}`);
    expect(box.status().fence).toEndWith("/third");
  });

  test("holds in a nested repository, and beside a worktree inside this one", () => {
    const box = fenced();
    box.git("worktree", "add", "-q", `${box.tree}/inside`);
    box.ok("-c", "git init -q inner && cd inner");
    expect(box.written(`${box.tree}/new`, `${box.ws}/new`)).toEqual([true, false]);
    box.ok("-c", COMMIT);
    expectRefusal(box.sh("touch ../inside/new"), 125, "another checkout");
  });

  test("holds with a linked .git", () => {
    const box = fenced("tree", ({ ws, root }) => {
      renameSync(`${ws}/.git`, `${root}/store`);
      symlinkSync(`${root}/store`, `${ws}/.git`);
    });
    box.ok("-c", COMMIT);
    expect(box.written(`${box.ws}/new`)).toEqual([false]);
  });

  test("holds with a separate git directory", () => {
    const box = fenced("tree", (box) => box.git("init", "-q", "--separate-git-dir", `${box.root}/store`));
    box.ok("-c", COMMIT);
    expect(box.written(`${box.ws}/new`)).toEqual([false]);
  });

  test("is blamed for a denial only when it was the cause", () => {
    const box = fenced();
    expect(box.note(`scribble ${box.ws}/new`)).toContain(`${box.tree}/new`);
    expect(box.note(`cd ${box.ws} && scribble new`)).toContain(`${box.tree}/new`);
    const busybox = `scribble ${box.ws}/new 2>/dev/null || echo "rm: can't remove '${box.ws}/new': Permission denied" >&2`;
    expect(box.note(busybox)).toContain(`${box.tree}/new`);
    const innocent = [
      "echo 'git@host: Permission denied (publickey).'",
      `cd ${box.ws} && echo 'git@host: Permission denied (publickey).'`,
      box.write("ws/not-executable", ""),
      box.write("tree/not-executable", ""),
    ];
    expect(innocent.map(box.note)).toEqual(innocent.map(() => undefined));
  });

  test.if(isLinux)("above a checkout, a plain command can add an entry, and a program is told why it cannot", () => {
    const box = fenced();
    expect(box.note(`scribble ${box.root}/new`)).toContain("A plain `mkdir`");
    box.git("worktree", "add", "-q", `${box.home}/sibling`);
    expect(box.note("git config --global a.b c")).toContain(box.home);
    box.ok("-c", `mkdir ${box.root}/made`);
    expect(box.written(`${box.root}/made/new`)).toEqual([true]);
  });
});

describe.if(isLinux && Bun.which("strace") !== null && fenceSupport().level === "whole")("an older kernel", () => {
  const onKernel = (box, answer, ...args) =>
    box.call(["strace", "-o", "/dev/null", "-e", `inject=landlock_create_ruleset:${answer}:when=1`, CDSH, ...args]);

  test.each([1, 2])("with Landlock ABI %d still closes the other checkouts, and git moves a file", (abi) => {
    const box = fenced();
    onKernel(box, `retval=${abi}`, "-c", `scribble own ${box.ws}/new`);
    expect([existsSync(`${box.tree}/own`), existsSync(`${box.ws}/new`)]).toEqual([true, false]);
    expect(onKernel(box, `retval=${abi}`, "-c", "mkdir d && git add own && git mv own d/").code).toBe(0);
    expect(onKernel(box, `retval=${abi}`, "doctor").stdout.includes("before Linux 5.19")).toBe(abi === 1);
  });

  test("with none runs commands, refuses what the text shows, and doctor says so", () => {
    const box = fenced();
    expect(onKernel(box, "error=ENOSYS", "-c", "scribble own").code).toBe(0);
    expectRefusal(onKernel(box, "error=ENOSYS", "-c", `touch ${box.ws}/new`), 125, `${box.tree}/new`);
    expect(onKernel(box, "error=ENOSYS", "doctor").stdout).toContain("no Landlock for the fence");
  });
});
