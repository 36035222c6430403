import { expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { backEndFault } from "../../src/guard/enforce.ts";
import { CDSH, Scratch } from "../support/scratch.js";

// Only `-c SCRIPT` can take the short cut, so `-c -- SCRIPT` is the same call by the general path.

const guarded =
  (...args) =>
  (box) =>
    backEndFault() || box.cdsh("guard", "set", ...args);
const folderOf = (box) => `${box.state}/sessions/${Bun.SHA256.hash("one", "hex").slice(0, 32)}`;

const CHANGES = {
  move: (box) => box.cdsh("cd", box.sub),
  moveInside: (box) => box.sh(`cd ${box.deep}`),
  moveHome: (box) => box.cdsh("cd", box.ws),
  moveToWorktree: (box) => box.cdsh("cd", `${box.root}/tree`),
  removeDirectory: (box) => rmSync(box.sub, { recursive: true, force: true }),
  removeGitEntry: (box) => rmSync(`${box.root}/tree/.git`, { force: true }),
  replaceWithLink(box) {
    rmSync(box.sub, { recursive: true, force: true });
    symlinkSync(box.other, box.sub);
  },
  guard: guarded("--write", "."),
  otherGuard: (box) => guarded("--write", box.other)(box),
  readGuard: guarded("--write", ".", "--read", "."),
  clearGuard: (box) => box.cdsh("guard", "clear"),
  damageGuard: (box) => box.write(`${folderOf(box)}/guard.json`, "{"),
  damageRecord: (box) => box.write(`${folderOf(box)}/session.json`, '{"version":1,"aliasOf":null}'),
  relocate: (box) => box.cdsh("relocate", box.other, "--yes"),
  configure: (box) => box.write("home/.config/cdsh/config.toml", 'defaultDir = "sub"'),
  workdir: (box) => Object.assign(box.env, { CDSH_WORKDIR: "sub" }),
  noWorkdir: (box) => Object.assign(box.env, { CDSH_WORKDIR: "." }),
  defaultDirectory: (box) => Object.assign(box.env, { _DEFAULT_WORKING_DIR: "sub" }),
  hostId: (box) => Object.assign(box.env, { CDSH_SESSION: null, PI_SESSION_ID: "one" }),
  temporary: (box) => Object.assign(box.env, { TMPDIR: box.other }),
};

test("the short cut and the general path give the same call, whatever the state", () => {
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom(...Object.keys(CHANGES)), { minLength: 1, maxLength: 5, size: "max" }),
      (names) => {
        const box = new Scratch();
        box.worktree();
        box.ok("session", "open");
        const probe = `echo $0; pwd -P; env | sort; for d in . ${box.ws} ${box.other}; do touch $d/probe; done; ls ${box.home}`;
        for (const name of names) {
          CHANGES[name](box);
          // Before and after the general path has settled the inbox and kept the policy.
          const [first, general, second] = [["-c"], ["-c", "--"], ["-c"]].map((flags) => box.cdsh(...flags, probe));
          expect([first, second]).toEqual([general, general]);
        }
      },
    ),
    { numRuns: 60 },
  );
});

test.if(process.platform === "linux" && Bun.which("strace") !== null && backEndFault() === null)(
  "a plain call takes the short cut, guarded or not",
  () => {
    const box = new Scratch();
    const trace = `${box.root}/trace`;
    // The general path reads the inbox a second time, to settle it.
    const inboxReads = (...flags) => {
      box.call(["strace", "-o", trace, "-e", "trace=openat", CDSH, ...flags, "true"]);
      return readFileSync(trace, "utf8").split('/inbox"').length - 1;
    };
    box.ok("cd", "sub");
    expect([inboxReads("-c", "--"), inboxReads("-c")]).toEqual([2, 1]);
    box.ok("guard", "set", "--write", ".");
    box.ok("-c", "true");
    expect([existsSync(`${folderOf(box)}/policy.json`), inboxReads("-c")]).toEqual([true, 1]);
  },
);
