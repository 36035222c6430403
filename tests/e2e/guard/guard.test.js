import { beforeEach, describe, expect, test } from "bun:test";
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { whyGuardIsUnavailable } from "../../../src/guard/enforce.ts";
import { CDSH, expectRefusal, Scratch, until } from "../../support/scratch.js";

const isLinux = process.platform === "linux";
const COMMIT = "git -c user.name=test -c user.email=test@example.invalid";
const ORDINARY_WORK = `set -e; t=$(mktemp); cat > "$t" <<E\ntext\nE\nmkdir d e; mv "$t" d/f; mv d/f e/; ln e/f d/g; echo a > /dev/null; head -c1 /dev/urandom > d/r
  git add -A; ${COMMIT} commit -qm work; git switch -qc topic; ${COMMIT} commit -q --amend -m again; git status --short`;

let box;
let kept;
beforeEach(() => {
  box = new Scratch();
  kept = box.write("ws/sub/kept", "42");
});

const as = (id) => ({ env: { CDSH_SESSION: id } });
const folderOf = (id) => `${box.state}/sessions/${Bun.SHA256.hash(id, "hex").slice(0, 32)}`;

function expectDenied(command, options) {
  const { code, stderr } = box.sh(command, options);
  expect([0, 125], stderr).not.toContain(code);
  expect(readFileSync(kept, "utf8")).toBe("42");
}

describe.if(whyGuardIsUnavailable() === null)("under a guard", () => {
  beforeEach(() => {
    box.ok("cd", "sub");
    box.ok("guard", "set", "--write", "deep");
  });

  test("commands write only where it says, however they are started", () => {
    box.ok("-c", "cp kept deep/copy; ln -s .. deep/link");
    for (const command of [
      "touch new",
      ": > kept",
      "rm kept",
      "mv kept deep",
      "ln kept deep/hard",
      "touch deep/link/new",
      `touch ${box.home}/new`,
    ])
      expectDenied(command);
    for (const flags of [[], ["--json"], ["--timeout", "20"]])
      expect(box.cdsh("exec", ...flags, "--", "touch", "new").code).toBe(1);
    expect(box.cdsh("-s", { stdin: "touch new" }).code).toBe(1);
    box.ok("guard", "clear");
    box.ok("-c", "touch new");
  });

  test("check and resolve --tool judge real paths", () => {
    symlinkSync(box.other, `${box.deep}/out`);
    symlinkSync(`${box.other}/new`, `${box.deep}/dangling`);
    for (const path of ["new", "deep/out/new", "deep/dangling", `${box.deep}/out/../new`, "deeper"]) {
      expectRefusal(box.cdsh("guard", "check", "--write", path), 1, box.deep);
      expectRefusal(box.cdsh("resolve", "--tool", "write", { stdin: JSON.stringify({ file_path: path }) }), 1, "guard");
    }
    box.ok("guard", "check", "--write", "deep/a/b", "--read", "/etc/hosts");
  });

  test("a cd from inside is kept, reaches the history and widens nothing", () => {
    expect(box.sh(`cdsh cd ${box.other}; cdsh pwd; cdsh cd ${box.ws}`).stdout).toBe(`${box.other}\n`);
    expect(box.sh("cd sub").stderr).toBe(`cdsh: now in ${box.sub}\n`);
    expect(JSON.parse(box.ok("history", "--json")).map(({ directory }) => directory)).toEqual([
      box.sub,
      box.ws,
      box.other,
      box.sub,
    ]);
    box.ok("-c", "cd -");
    expectDenied("touch new");
  });

  test("nothing inside loosens it, approves a move or alters another session", () => {
    box.ok("cd", box.other, as("two"));
    const attempts = [
      "guard clear",
      "guard set --write .",
      "session close",
      "session fork free",
      `relocate ${box.other} --yes`,
      "cd / --session two",
      "session close --session two",
    ];
    for (const attempt of attempts)
      for (const disguise of ["", "env -u CDSH_INSIDE"]) expectDenied(`${disguise} cdsh ${attempt}`);
    expectDenied(`rm ${folderOf("one")}/guard.json`);
    expectDenied(`CDSH_SESSION=two cdsh -c 'touch ${box.sub}/new'`);
    box.ok("-c", `cdsh cd ${box.other} --workspace --confirmed`);
    box.ok("turn", "end");
    expect(box.status()).toMatchObject({
      workspace: box.ws,
      relocation: { state: "awaiting-user" },
      guard: { write: [box.deep] },
    });
    expect(box.where(as("two"))).toBe(box.other);
  });

  test("what a command leaves in its inbox is untrusted", () => {
    const forged = JSON.stringify({
      id: "x",
      to: { directory: box.other, checkout: null },
      defaultDirectory: null,
      relocate: { confirmed: true },
      workspace: "/",
    });
    box.ok(
      "-c",
      `cd ${folderOf("one")}/inbox && mkfifo a && mkdir b && ln -s ${kept} c && head -c 900000 /dev/zero > d && echo '${forged}' > e`,
    );
    expect(box.where()).toBe(box.other);
    expect(box.status()).toMatchObject({ workspace: box.ws, relocation: { state: "awaiting-user" } });
    expect(readFileSync(kept, "utf8")).toBe("42");
  });

  test("a root that is swapped for a link grants nothing", () => {
    box.mkdir("ws/sub/deep/inner");
    box.ok("guard", "set", "--write", "deep", "--write", "deep/inner");
    box.ok("-c", `rmdir deep/inner; ln -s ${box.sub} deep/inner`);
    expectDenied(": > kept");
  });

  test("--read hides the rest, and cd still works", () => {
    const secret = box.write("other/secret", "x");
    box.ok("guard", "set", "--write", "deep", "--read", ".");
    expect(box.ok("-c", "cat kept")).toBe("42");
    for (const command of [`cat ${secret}`, `ls ${box.other}`]) expectDenied(command);
    expectRefusal(box.cdsh("resolve", "--tool", "grep", { stdin: JSON.stringify({ path: box.other }) }), 1, "reading");
    box.ok("-c", "cd deep");
    expect(box.ok("-c", "cdsh pwd")).toBe(box.deep);
  });

  test("forks and aliases keep their snapshot, and only the owner or the orchestrator moves an alias", () => {
    box.ok("session", "alias", "alias");
    box.ok("session", "fork", "fork");
    box.ok("guard", "clear");
    for (const id of ["alias", "fork"]) expectDenied("touch new", as(id));
    box.ok("-c", "cd ..", as("alias"));
    expectRefusal(box.sh("cdsh cd ..", as("alias")), 1, "cannot move");
    expect(box.where()).toBe(box.sub);
    box.ok("cd", "deep", as("alias"));
    expect([box.where(), box.where(as("alias")), box.where(as("fork"))]).toEqual([box.deep, box.deep, box.sub]);
    box.ok("session", "close");
    expectRefusal(box.sh("true", as("alias")), 125, "closed");
  });

  test("a damaged guard refuses everything until it is set again", () => {
    box.write(`${folderOf("one")}/guard.json`, "{");
    for (const command of ["true", "cd /", "cdsh guard clear"])
      expectRefusal(box.sh(command), 125, "guard.json", "cdsh guard set");
    expectRefusal(box.cdsh("resolve", "--tool", "read", { stdin: '{"file_path":"/etc/hosts"}' }), 1, "guard.json");
    box.ok("guard", "set", "--write", ".");
    box.ok("-c", "touch new");
    expect(readdirSync(`${box.state}/damaged`)).toHaveLength(1);
  });

  test.if(isLinux && Bun.which("strace") !== null)("a kernel without Landlock gets a refusal with the remedy", () => {
    const without = [
      "strace",
      "-o",
      "/dev/null",
      "-e",
      "inject=landlock_create_ruleset:error=ENOSYS",
      CDSH,
      "-c",
      "touch deep/new",
    ];
    expectRefusal(box.call(without), 125, "Linux 6.2", "guard clear");
    expect(existsSync(`${box.deep}/new`)).toBe(false);
  });

  test.if(isLinux && Bun.which("python3") !== null)(
    "ptys, process pools, the caller's output file and background servers work",
    async () => {
      box.ok("-c", "python3 -c 'import pty, multiprocessing; pty.openpty(); multiprocessing.Lock()'");
      box.call(["sh", "-c", `cdsh -c 'echo a > /dev/stdout' > ${box.other}/log`]);
      expect(readFileSync(`${box.other}/log`, "utf8")).toBe("a\n");
      box.ok("-c", "mkfifo deep/in; (cat deep/in > deep/served) > /dev/null 2>&1 &");
      box.ok("-c", "echo a > deep/in");
      await until(() => readFileSync(`${box.deep}/served`, "utf8") === "a\n", "the server's answer");
    },
  );

  test("a root that overlaps the state is refused", () => {
    for (const root of ["/", box.home, `${box.state}/sessions`])
      expectRefusal(box.cdsh("guard", "set", "--write", root), 1, "CDSH_HOME");
    expect(JSON.parse(box.ok("guard", "show", "--json")).write).toEqual([box.deep]);
  });
});

describe.if(whyGuardIsUnavailable() === null)("a guard on a worktree", () => {
  test.each(["bash", "zsh"].filter((name) => Bun.which(name)))(
    "allows ordinary work in %s, and none in the other checkout",
    (CDSH_SHELL) => {
      const tree = box.worktree("[tree] x");
      box.ok("cd", tree);
      box.ok("guard", "set", "--worktree");
      expect(box.sh(ORDINARY_WORK, { env: { CDSH_SHELL } })).toEqual({ code: 0, stdout: "", stderr: "" });
      box.git("commit", "-q", "--allow-empty", "-m", "ahead");
      const rewriting = `set -e; ${COMMIT} rebase -q main; echo b > e/f; ${COMMIT} stash -q; git stash pop -q; git branch -qD fix; git switch -qc next`;
      expect(box.sh(rewriting, { env: { CDSH_SHELL } })).toEqual({ code: 0, stdout: "", stderr: "" });
      for (const command of [`touch ${box.ws}/new`, `$(echo git) -C ${box.ws} clean -fdq`]) expectDenied(command);
      expectRefusal(
        box.cdsh("resolve", "--tool", "edit", { stdin: JSON.stringify({ file_path: kept }) }),
        1,
        `${tree}/sub/kept`,
      );
    },
  );

  test("allows commits in a submodule, and trusts no pointer that git's side does not confirm", () => {
    box.git("init", "-q", { cwd: box.other });
    box.git("commit", "-q", "--allow-empty", "-m", "start", { cwd: box.other });
    box.git("init", "-q");
    box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", box.other, "module");
    box.ok("cd", "module");
    box.ok("guard", "set", "--worktree");
    box.ok("-c", ORDINARY_WORK);
    box.ok("-c", `echo 'gitdir: ${box.other}/.git' > .git`);
    box.ok("-c", "cd .");
    box.ok("guard", "set", "--write", ".");
    expectDenied(`touch ${box.other}/.git/new`);
  });

  test("is refused around another checkout, or outside a repository", () => {
    expectRefusal(box.cdsh("guard", "set", "--worktree"), 1, "not in a git worktree");
    const tree = box.worktree("ws/trees/fix");
    expectRefusal(box.cdsh("guard", "set", "--worktree"), 1, tree);
  });

  test("follows an approved relocation", () => {
    box.ok("guard", "set", "--write", ".");
    box.ok("relocate", box.other, "--yes");
    box.ok("-c", "touch new");
    expectDenied(`: > ${kept}`);
  });

  test.if(isLinux && process.getuid() === 0)("works for an ordinary user", () => {
    const tree = box.worktree();
    rmSync(`${box.bin}/cdsh`);
    copyFileSync(CDSH, `${box.bin}/cdsh`);
    box.call(["chown", "-R", "65534:65534", box.root]);
    const user = (...args) =>
      box.call(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "cdsh", ...args]);
    user("cd", tree);
    user("guard", "set", "--worktree", "--read", ".");
    expect(user("-c", `${ORDINARY_WORK}; cd d`)).toEqual({ code: 0, stdout: "", stderr: `cdsh: now in ${tree}/d\n` });
    expect(user("-c", `: > ${kept}`).code).toBe(1);
  });
});
