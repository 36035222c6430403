import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { NO_SESSION } from "../../support/repository.js";
import { expectRefusal } from "../../support/scratch.js";
import { Work } from "../../support/work.js";

const canMount = Bun.spawnSync(["sh", "-c", "unshare -m mount -t tmpfs none /mnt"]).success;

/** Git runs the filter once for each `*.f` file that it writes. `kill(place, count)` kills git and cdsh there. */
class Fragile extends Work {
  constructor() {
    super({
      ".gitattributes": "*.f filter=f\n",
      ...Object.fromEntries([1, 2, 3, 4].map((name) => [`${name}.f`, "old\n"])),
    });
    const filter = `#!/bin/sh
      if [ "$(cat ${this.root}/place)" = "$PWD" ] && ! rmdir "$(ls -d ${this.root}/count/* | head -1)"; then
        rm ${this.root}/place; read -r _ _ _ cdsh _ < /proc/$PPID/stat
        while [ "$(cat /proc/$cdsh/comm)" = git ]; do read -r _ _ _ cdsh _ < /proc/$cdsh/stat; done
        kill -9 $cdsh $PPID
      fi 2>/dev/null; cat`;
    this.git("config", "filter.f.smudge", this.write("bin/fragile", filter, 0o755));
  }

  kill(place, count, ...args) {
    this.write("place", place);
    for (let each = 0; each < count; each++) this.mkdir(`count/${each}`);
    expect(this.mine(...args).code).toBe("SIGKILL");
  }

  /** `fix` changes all four files in two commits, and `main` has changed two of them too. */
  diverge() {
    this.commit(Object.fromEntries([1, 2].map((name) => [`${name}.f`, "old\n\n\n\nend\n"])));
    const tree = this.work(
      "fix",
      "sed -i s/old/new/ 1.f 2.f; git commit -qam one; echo new | tee 3.f 4.f 5.f; git add .; git commit -qm two",
    );
    this.user("sed -i s/end/later/ 1.f 2.f; git commit -qam later");
    return tree;
  }
}

const onLinux = test.skipIf(process.platform !== "linux");

onLinux.each([
  ["the worktree, as its rebase starts", 1],
  ["the worktree, in a commit", 5],
  ["the target's checkout", 2],
])("a landing whose git is killed in %s is finished by the next", (where, count) => {
  const box = new Fragile();
  const tree = box.diverge();
  box.kill(where.includes("target") ? box.ws : tree, count, "land", "fix", "--yes");
  box.user("echo mine > b.txt");
  expect(box.mine("land", "fix", "--dry-run").stdout).toContain("cut short");
  box.done("land", "fix", "--yes");
  expect(box.user("git status -s; git log -3 --format=%s; cat 2.f 5.f; git branch")).toBe(
    "M b.txt\ntwo\none\nlater\nnew\n\n\n\nlater\nnew\n* main",
  );
});

onLinux("an edit that is made after the kill is not taken for git's", () => {
  const box = new Fragile();
  box.diverge();
  box.kill(box.ws, 2, "land", "fix", "--yes");
  box.user("echo mine >> 1.f; truncate -s 2 2.f");
  expectRefusal(box.mine("land", "fix", "--yes"), 1, "changes too: 1.f.");
  expect(box.user("git status -s; tail -1 1.f")).toBe("M 1.f\nmine");
});

onLinux("a worktree whose git is killed is finished by the same command", () => {
  const box = new Fragile();
  box.kill(`${box.pool}/fix`, 2, "fix");
  expect(existsSync(`${box.ws}/.git/worktrees/fix/index.lock`)).toBe(true);
  expect(box.user("git status -s; cat 4.f", box.work("fix"))).toBe("old");
  box.user(
    `git worktree add -q --no-checkout --lock --reason 'cdsh is making it' ${box.pool}/half; rm .git/worktrees/half/commondir; touch .git/config.lock`,
  );
  expect([box.user("cat 4.f", box.work("half")), box.listed().half.state]).toEqual(["old", null]);
});

test("a landing that was killed after its worktree had gone deletes the branch", () => {
  const box = new Work();
  box.committed("fix");
  box.done("land", "fix", "--yes", "--keep");
  box.user(`git worktree remove ${box.pool}/fix`);
  expect([box.done("land", "fix", "--yes"), box.user("git branch")]).toEqual([
    expect.stringContaining("now deleted"),
    "* main",
  ]);
  expect(box.done("land", "fix", "--yes")).toContain("has already landed on main");
  expectRefusal(box.mine("land", "fi", "--yes"), 1, "no worktree");
});

test.skipIf(!canMount)("a full disk leaves no cut file in the target's checkout", () => {
  const box = new Work(Object.fromEntries([1, 2, 3, 4, 5, 6].map((name) => [`src/${name}`, "old\n"])));
  box.work("fix", "seq 9000 | tee src/* src/new >/dev/null; git add .; git commit -qm fix");
  const script = `cp -a . ../copy; mount -t tmpfs -o size=2m none .; cd "$PWD"; cp -a ../copy/. .; git status -s
    head -c 130K /dev/zero > .git/gap; cat /dev/zero > .git/filler; rm .git/gap
    cdsh worktree land fix --yes; echo $?; git status -s; rm .git/filler
    cdsh worktree land fix --yes >&2; git status -s; git log -1 --format=%s`;
  const { stdout, stderr } = box.call(["unshare", "-m", "sh", "-c", script], { env: { CDSH_SESSION: null } });
  expect(stdout, stderr).toBe("1\nfix\n");
});

test.each([
  ["making", ["add", "fix"], "test -d ~/worktrees/ws/fix", "git -C ~/worktrees/ws/fix commit -q --allow-empty -m more"],
  ["landing", ["land", "fix", "--yes"], "test ! -d ~/worktrees/ws/fix", "! git show-ref -q fix"],
])("a kill while git holds the branch's lock, in %s, is mended by running it again", (step, args, moment, proof) => {
  const box = new Work();
  if (step === "landing") box.committed("fix");
  box.user("git pack-refs --all");
  // The hook's parent is git, and that one's is cdsh.
  const hook = `#!/bin/sh\n[ $1 = prepared ] && ${moment} && test -e ${box.ws}/.git/refs/heads/fix.lock || exit 0
    rm "$0"; kill -9 $(ps -o ppid= -p $PPID) $PPID\n`;
  box.write("ws/.git/hooks/reference-transaction", hook, 0o755);
  box.mine(...args);
  expect(box.user("find .git -name fix.lock")).not.toBe("");
  box.done(...args);
  box.user(`${proof} || exit 1`);
});

/** Runs `--carry` in a scene of its own, and kills it before its `count`th rename. Null if it has fewer. */
function killCarry(count) {
  const box = new Work({ gone: "", "was/file": "" });
  box.write("home/.config/cdsh/config.toml", "undo = false");
  const tree = box.work("fix");
  box.user(
    "echo staged >a.txt; git add a.txt; echo later >>a.txt; echo new | tee b.txt new; rm -r gone was; echo >was",
  );
  const inject = ["-e", "trace=/^rename", "-e", `inject=/^rename:signal=KILL:when=${count}`];
  const { code } = box.call(["strace", "-o", "/dev/null", ...inject, "cdsh", "worktree", "fix", "--carry"], NO_SESSION);
  return code === 0 ? null : { box, tree };
}

onLinux("a carry that is killed at any step is finished by the same command [slow]", () => {
  const state = "git status -s -uall --ignored; cat a.txt b.txt";
  let count = 1;
  for (let scene = killCarry(count); scene !== null; scene = killCarry(++count)) {
    const { box, tree } = scene;
    box.done("fix", "--carry");
    expect([count, box.user(state, tree), box.user(state)]).toEqual([
      count,
      "MM a.txt\n M b.txt\n D gone\n D was/file\n?? new\n?? was\nstaged\nlater\nnew",
      "a\nb",
    ]);
  }
  expect(count).toBeGreaterThan(10);
});

onLinux("an edit that is made after a carry was killed stays [slow]", () => {
  let count = 1;
  for (let scene = killCarry(count); scene !== null; scene = killCarry(++count)) {
    const { box, tree } = scene;
    box.user("echo edited >>b.txt");
    box.done("fix", "--carry");
    expect(box.user(`cat b.txt ${tree}/b.txt`)).toMatch(/^(?=.*edited)(?=.*new)/s);
  }
  expect(count).toBeGreaterThan(10);
});
